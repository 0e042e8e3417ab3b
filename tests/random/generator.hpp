// Expands the symbols of a grammar at random.
//
// In a rule's text, `$name` is one of a symbol's rules, and `$$name` one from each group that has any. `#` is a number
// that is the same throughout one rule, and `@` the depth of loops, which names a loop's counter. A loop's body stands
// in double braces.
#pragma once

#include <algorithm>
#include <random>
#include <string>
#include <string_view>
#include <vector>

namespace random_programs {

struct Production {
  std::string_view symbol;
  int weight;
  std::string_view text;
};

class Generator {
 public:
  using Group = std::vector<Production>;

  explicit Generator(unsigned seed) : random_(seed) {}

  /// The standard fixes the engine's numbers, but not those of its distributions.
  unsigned below(std::size_t limit) { return random_() % limit; }

  void add(Group group) { groups_.push_back(std::move(group)); }

  /// A symbol that has no rule stands for nothing.
  std::string expand(std::string_view symbol) {
    if (symbol == "counter")
      return loops_ == 0 ? "1" : "i" + std::to_string(below(2) == 0 ? loops_ - 1 : below(loops_));
    Choices choices;
    for (const Group& group : groups_) gather(group, symbol, choices);
    return choose(symbol, choices);
  }

 private:
  using Choices = std::vector<std::string_view>;

  /// At this depth a statement or a value takes the first of its rules, which ends soon.
  static constexpr int deepest = 3;

  static void gather(const Group& group, std::string_view symbol, Choices& choices) {
    for (const Production& rule : group)
      if (rule.symbol == symbol) choices.insert(choices.end(), rule.weight, rule.text);
  }

  std::string expand_each(std::string_view symbol) {
    std::string text;
    for (const Group& group : groups_) {
      Choices choices;
      gather(group, symbol, choices);
      text += choose(symbol, choices);
    }
    return text;
  }

  std::string choose(std::string_view symbol, const Choices& choices) {
    if (choices.empty()) return "";
    const bool is_statement = symbol == "statement";
    int& depth = is_statement ? statements_ : values_;
    const int step = is_statement || symbol == "value" || symbol == "narrow" ? 1 : 0;
    depth += step;
    std::string text = fill(choices[step > 0 && depth >= deepest ? 0 : below(choices.size())]);
    depth -= step;
    return text;
  }

  std::string fill(std::string_view pattern) {
    const std::string unique = std::to_string(uniques_++);
    std::string text;
    while (!pattern.empty()) {
      std::size_t length = 1;
      const std::string_view pair = pattern.substr(0, 2);
      if (pattern.front() == '$') {
        const std::size_t start = pair == "$$" ? 2 : 1;
        length = std::min(pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz", start), pattern.size());
        const std::string_view symbol = pattern.substr(start, length - start);
        text += start == 2 ? expand_each(symbol) : expand(symbol);
      } else if (pair == "{{" || pair == "}}") {
        length = 2;
        loops_ += pair == "{{" ? 1 : -1;
        text += pair.front();
      } else if (pattern.front() == '#' || pattern.front() == '@') {
        text += pattern.front() == '#' ? unique : std::to_string(loops_);
      } else {
        text += pattern.front();
      }
      pattern.remove_prefix(length);
    }
    return text + (!text.empty() && (text.back() == ';' || text.back() == '}') ? "\n" : "");
  }

  std::mt19937 random_;
  std::vector<Group> groups_;
  int statements_ = 0;
  int values_ = 0;
  int loops_ = 0;
  int uniques_ = 0;
};

}  // namespace random_programs

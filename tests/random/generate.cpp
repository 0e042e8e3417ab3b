// generate FIRST COUNT: writes a test of the random programs with these seeds.
#include <bitset>
#include <iostream>
#include <random>
#include <string>
#include <vector>

#include "grammar.hpp"

namespace random_programs {
namespace {

/// Past these depths a symbol takes the first of its rules, which ends soon.
constexpr int deepest_statement = 3;
constexpr int deepest_value = 3;

class Generator {
 public:
  explicit Generator(unsigned seed) : random_(seed) {
    const unsigned density = 1 + below(4);
    for (int feature = 0; feature < feature_count; ++feature)
      features_[feature] = feature == always || below(7) < density;
    features_[loops] = below(4) != 0;
  }

  /// A symbol none of whose features is in use stands for nothing.
  std::string expand(std::string_view symbol) {
    if (symbol == "counter")
      return loops_ == 0 ? "1" : "i" + std::to_string(below(2) == 0 ? loops_ - 1 : below(loops_));
    std::vector<const Rule*> choices;
    for (const Rule& rule : grammar)
      if (rule.symbol == symbol && features_[rule.feature]) choices.insert(choices.end(), rule.weight, &rule);
    if (choices.empty()) return "";
    const bool is_statement = symbol == "statement";
    int& depth = is_statement ? statements_ : values_;
    const int step = is_statement || symbol == "value" || symbol == "narrow" ? 1 : 0;
    depth += step;
    const bool must_end = step > 0 && depth >= (is_statement ? deepest_statement : deepest_value);
    std::string text = fill(choices[must_end ? 0 : below(choices.size())]->text);
    depth -= step;
    return text;
  }

  [[nodiscard]] const char* tolerance() const { return features_[floats] ? "1e-4" : "1e-11"; }

 private:
  /// The standard fixes the engine's numbers, but not those of its distributions.
  unsigned below(std::size_t limit) { return random_() % limit; }

  std::string fill(std::string_view pattern) {
    const std::string unique = std::to_string(uniques_++);
    std::string text;
    while (!pattern.empty()) {
      std::size_t length = 1;
      if (pattern.front() == '$') {
        length = std::min(pattern.find_first_not_of("abcdefghijklmnopqrstuvwxyz", 1), pattern.size());
        text += expand(pattern.substr(1, length - 1));
      } else if (const std::string_view pair = pattern.substr(0, 2); pair == "{{" || pair == "}}") {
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
    return text + (text.back() == ';' || text.back() == '}' ? "\n" : "");
  }

  std::mt19937 random_;
  std::bitset<feature_count> features_;
  int statements_ = 0;
  int values_ = 0;
  int loops_ = 0;
  int uniques_ = 0;
};

}  // namespace
}  // namespace random_programs

int main(int argc, char** argv) {
  if (argc != 3) {
    std::cerr << "usage: generate FIRST COUNT\n";
    return 2;
  }
  const int first = std::stoi(argv[1]);
  const int end = first + std::stoi(argv[2]);
  std::string list;
  std::cout << "#include \"harness.hpp\"\nusing namespace random_programs;\n";
  for (int seed = first; seed < end; ++seed) {
    random_programs::Generator generator(seed);
    std::cout << "namespace seed_" << seed << " {\n" << generator.expand("program") << "}\n";
    list +=
        "PROGRAM(" + std::to_string(seed) + ", " + generator.tolerance() + ", seed_" + std::to_string(seed) + "::f),\n";
  }
  std::cout << "int main() { return compare_all({\n" << list << "}); }\n";
}

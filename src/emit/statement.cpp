#include "emit/statement.hpp"

#include <llvm/ADT/STLExtras.h>
#include <llvm/ADT/StringExtras.h>

#include <cassert>
#include <map>

#include "emit/prelude.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Calls `plain` for the text between marks, and `marked` for each variable.
void scan(StringRef text, function_ref<void(StringRef)> plain, function_ref<void(std::size_t)> marked) {
  for (std::size_t variable = 0;; marked(variable)) {
    const auto [before, rest] = text.split('\1');
    plain(before);
    if (rest.empty()) return;
    rest.split('\2').first.getAsInteger(10, variable);
    text = rest.split('\2').second;
  }
}

bool has_goto(const Statement& statement) {
  return StringRef(statement.text).starts_with("goto ") || any_of(statement.body, has_goto) ||
         any_of(statement.otherwise, has_goto);
}

using Mentions = std::map<std::size_t, unsigned>;

void count_mentions(const Block& block, Mentions& mentions) {
  for (const Statement& statement : block) {
    scan(
        statement.start + statement.text + statement.step, [](StringRef) {},
        [&](std::size_t variable) { ++mentions[variable]; });
    count_mentions(statement.body, mentions);
    count_mentions(statement.otherwise, mentions);
  }
}

std::size_t drop_sole_mentions(Block& block, const Mentions& mentions) {
  std::size_t dropped = std::erase_if(
      block, [&](const Statement& statement) { return statement.defines && mentions.at(*statement.defines) == 1; });
  for (Statement& statement : block)
    dropped += drop_sole_mentions(statement.body, mentions) + drop_sole_mentions(statement.otherwise, mentions);
  return dropped;
}

class Printer {
 public:
  Printer(ArrayRef<Variable> variables, const StringSet<>& taken)
      : variables_(variables), names_(variables.size()), uses_(variables.size()) {
    for (const auto& name : taken) in_sight_.push_back(name.first().str());
  }

  std::string run(const std::string& head, const Block& body) {
    std::vector<Position> path;
    find_uses(body, path);
    // The tape is declared first, because it owns memory that is still used after the tape's last mention.
    if (!uses_.front().path.empty()) uses_.front().path = {{&body, 0}};
    for (const auto [variable, uses] : enumerate(uses_))
      if (!uses.path.empty() && !variables_[variable].is_parameter) declarations_[uses.path.back()].push_back(variable);
    scan(
        head, [](StringRef) {},
        [&](std::size_t parameter) {
          name(parameter);
          if (uses_[parameter].path.empty()) names_[parameter] = "/*" + names_[parameter] + "*/";
        });
    line(0, named(head) + " {");
    print(body, 1);
    line(0, "}");
    return std::move(text_);
  }

 private:
  using Position = std::pair<const Block*, std::size_t>;

  struct Uses {
    /// The path to the first statement that mentions the variable, in the innermost block that holds all its mentions.
    std::vector<Position> path;
    bool is_in_one_statement = true;
    unsigned assignments = 0;
  };

  void note(StringRef text, const std::vector<Position>& path) {
    const StringRef stepped = text.ltrim("+-");
    scan(
        text, [](StringRef) {},
        [&](std::size_t variable) {
          Uses& uses = uses_[variable];
          const std::string mark = mark_of(variable);
          if (stepped == mark || text.starts_with(mark + " ")) ++uses.assignments;
          if (uses.path.empty()) uses.path = path;
          const auto [own, other] = std::ranges::mismatch(uses.path, path);
          if (own == uses.path.end()) return;
          const bool is_same_block = other != path.end() && own->first == other->first;
          uses.is_in_one_statement = !is_same_block;
          uses.path.erase(is_same_block ? own + 1 : own, uses.path.end());
        });
  }

  void find_uses(const Block& block, std::vector<Position>& path) {
    for (const auto [index, statement] : enumerate(block)) {
      path.emplace_back(&block, index);
      const bool has_condition = statement.kind == Statement::Kind::branch || statement.kind == Statement::Kind::loop;
      for (const std::string& part : {statement.start, (has_condition ? "(" : "") + statement.text, statement.step})
        note(part, path);
      find_uses(statement.body, path);
      find_uses(statement.otherwise, path);
      path.pop_back();
    }
  }

  void name(std::size_t variable) {
    std::string& chosen = names_[variable] = variables_[variable].stem;
    for (int number = 2; is_contained(in_sight_, chosen) || is_in_prelude(chosen); ++number)
      chosen = variables_[variable].stem + "_" + std::to_string(number);
    in_sight_.push_back(chosen);
  }

  [[nodiscard]] std::string named(StringRef text) const {
    std::string result;
    scan(text, [&](StringRef plain) { result += plain; }, [&](std::size_t variable) { result += names_[variable]; });
    return result;
  }

  void line(unsigned depth, const std::string& code, const std::string& place = "") {
    text_ += std::string(2 * std::size_t{depth}, ' ') + code;
    if (!place.empty() && std::exchange(place_, place) != place) text_ += "  // " + place;
    text_ += '\n';
  }

  void declare(std::size_t variable, unsigned depth) {
    name(variable);
    const Variable& declared = variables_[variable];
    const bool is_scalar = declared.after.empty() && declared.type != "Tape";
    line(depth, declared.type + " " + names_[variable] + declared.after + (is_scalar ? "{};" : ";"));
  }

  /// C++ forbids a goto past an initialiser, so the variables between the first goto and the last label are declared
  /// before that goto.
  void print(const Block& block, unsigned depth) {
    const std::size_t outer = in_sight_.size();
    const auto first_goto = static_cast<std::size_t>(find_if(block, has_goto) - block.begin());
    const auto is_label = [](const Statement& statement) { return statement.kind == Statement::Kind::label; };
    const auto past_labels = static_cast<std::size_t>(block.rend() - find_if(reverse(block), is_label));
    for (const auto [index, statement] : enumerate(block)) {
      for (std::size_t later = index + 1; index == first_goto && later < past_labels; ++later)
        for (const std::size_t variable : std::exchange(declarations_[{&block, later}], {})) declare(variable, depth);
      print(statement, declarations_[{&block, index}], depth);
    }
    if (!block.empty() && is_label(block.back())) line(depth, ";");
    in_sight_.resize(outer);
  }

  /// Declares the variables before the statement, except one that the statement itself initialises, which is returned.
  std::optional<std::size_t> declare_before(const Statement& statement, ArrayRef<std::size_t> variables,
                                            unsigned depth) {
    const StringRef assignment = statement.kind == Statement::Kind::plain ? statement.text : statement.start;
    std::optional<std::size_t> own;
    for (const std::size_t variable : variables) {
      const bool is_assigned =
          assignment.starts_with(mark_of(variable) + " = ") && assignment.count(mark_of(variable)) == 1;
      if (is_assigned && (statement.kind == Statement::Kind::plain || uses_[variable].is_in_one_statement)) {
        own = variable;
      } else {
        declare(variable, depth);
      }
    }
    return own;
  }

  void print(const Statement& statement, ArrayRef<std::size_t> declared, unsigned depth) {
    std::string type;
    if (const auto own = declare_before(statement, declared, depth)) {
      name(*own);
      type = variables_[*own].type + " ";
      if (uses_[*own].assignments == 1 && !StringRef(type).ends_with("* ")) type = "const " + type;
    }
    const std::string text = named(statement.text);
    if (statement.kind == Statement::Kind::comment) {
      text_ += '\n';
      line(depth, "// " + text);
      place_.clear();
    } else if (statement.kind == Statement::Kind::label) {
      line(depth - 1, text + ":");
    } else if (statement.kind == Statement::Kind::branch) {
      print_branch(statement, "if", depth);
    } else if (statement.kind == Statement::Kind::loop) {
      const std::string head =
          "for (" + type + named(statement.start) + "; " + text + "; " + named(statement.step) + ")";
      line(depth, (text.empty() ? "while (true)" : head) + " {", statement.place);
      print(statement.body, depth + 1);
      line(depth, "}");
      if (!type.empty()) in_sight_.pop_back();
    } else if (statement.kind != Statement::Kind::declaration) {
      line(depth, type + text + (StringRef(text).starts_with("try {") ? "" : ";"), statement.place);
    }
  }

  /// Returns the block's only statement, if it is of this kind and declares nothing. Otherwise it returns null.
  const Statement* sole(const Block& block, Statement::Kind kind) {
    return block.size() == 1 && block.front().kind == kind && declarations_[{&block, 0}].empty() ? block.data()
                                                                                                 : nullptr;
  }

  void print_branch(const Statement& branch, const std::string& keyword, unsigned depth) {
    const std::string head = keyword + " (" + named(branch.text) + ") ";
    const Statement* simple =
        sole(branch.body, Statement::Kind::plain) ? branch.body.data() : sole(branch.body, Statement::Kind::leaves);
    if (simple && branch.otherwise.empty() && keyword == "if")
      return line(depth, head + named(simple->text) + ";", simple->place.empty() ? branch.place : simple->place);
    line(depth, head + "{", branch.place);
    print(branch.body, depth + 1);
    if (const Statement* next = sole(branch.otherwise, Statement::Kind::branch))
      return print_branch(*next, "} else if", depth);
    if (!branch.otherwise.empty()) line(depth, "} else {");
    print(branch.otherwise, depth + 1);
    line(depth, "}");
  }

  ArrayRef<Variable> variables_;
  std::vector<std::string> names_;
  std::vector<Uses> uses_;
  std::map<Position, SmallVector<std::size_t, 2>> declarations_;
  std::vector<std::string> in_sight_;
  std::string place_;
  std::string text_;
};

}  // namespace

std::string comment_for(std::string text) {
  std::ranges::replace_if(text, [](char letter) { return isASCII(letter) && !isPrint(letter); }, '?');
  return text;
}

void drop_unread(Block& body) {
  Mentions mentions;
  count_mentions(body, mentions);
  if (drop_sole_mentions(body, mentions) > 0) drop_unread(body);
}

std::string print_function(const std::string& head, const Block& body, ArrayRef<Variable> variables,
                           const StringSet<>& taken) {
  assert(!variables.empty() && "the first variable is the tape");
  return Printer(variables, taken).run(head, body);
}

}  // namespace ebb::compiler

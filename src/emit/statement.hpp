// A function's body as a tree, and its text.
//
// Until it is printed, a variable is a numbered mark in the text. Its declaration then goes into the innermost block
// that holds all its uses, and it gets a name that no variable in sight has.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

namespace ebb::compiler {

struct Variable {
  std::string stem;
  std::string type;
  std::string after;  ///< What follows the name in its declaration.
  bool is_parameter = false;
};

inline std::string mark_of(std::size_t variable) { return "\1" + std::to_string(variable) + "\2"; }

struct Statement {
  enum class Kind : std::uint8_t {
    plain,
    leaves,       ///< Control never goes on to the next statement.
    declaration,  ///< It only mentions a variable.
    comment,
    label,
    branch,  ///< The text is its condition.
    loop,    ///< Likewise. An empty one is true.
  };

  Kind kind = Kind::plain;
  std::string text;
  std::string place;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
  std::string start;  ///< The other two parts of a `for`.
  std::string step;
  std::string counter;                 ///< Its mark, until the start is found.
  std::optional<std::size_t> defines;  ///< The variable that it sets, if it does nothing else.
};

/// The user's text, as it may stand within a line's comment.
std::string comment_for(std::string text);

using Block = std::vector<Statement>;

/// The text needs fewer values than the IR: a `for` makes its own first test, for one.
void drop_unread(Block& body);

/// `head` is the function's signature, and the first variable is the tape. `taken` has the names that variables must
/// not hide.
std::string print_function(const std::string& head, const Block& body, llvm::ArrayRef<Variable> variables,
                           const llvm::StringSet<>& taken);

}  // namespace ebb::compiler

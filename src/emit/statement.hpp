// Represents a function's body as a tree of statements, and prints that tree as C++.
//
// Until the tree is printed, each variable appears in the text as a *mark*: its index between two control characters.
// The printer declares the variable in the innermost block that holds all its uses. It names the variable after its
// *stem*, with a number added if that name is already in scope.
#pragma once

#include <llvm/ADT/StringSet.h>

#include <string>
#include <vector>

namespace ebb::compiler {

struct Variable {
  std::string stem;
  std::string type;
  std::string after;  ///< The text after the name in the declaration, such as "[4]".
  bool is_parameter = false;
};

inline std::string mark_of(std::size_t variable) { return "\1" + std::to_string(variable) + "\2"; }

struct Statement {
  enum class Kind : std::uint8_t {
    plain,
    leaves,       ///< Control never goes on to the next statement.
    declaration,  ///< The statement only mentions a variable, so that the variable is declared here.
    comment,
    label,
    branch,  ///< The text is the condition.
    loop,    ///< The text is the condition. An empty condition is true.
  };

  Kind kind = Kind::plain;
  std::string text;
  std::string place;
  std::vector<Statement> body;
  std::vector<Statement> otherwise;
  std::string start;  ///< `start` and `step` are the first and third clauses of a `for`.
  std::string step;
  std::string counter;                 ///< The mark of a `for`'s counter, until `append` has looked for `start`.
  std::optional<std::size_t> defines;  ///< The variable that the statement sets, if it has no other effect.
};

/// Replaces control characters in the user's text, so that it cannot break out of a line comment.
std::string comment_for(std::string text);

using Block = std::vector<Statement>;

/// Removes the definitions that nothing reads. The text needs fewer values than the IR: for example, a `for` makes its
/// own first test.
void drop_unread(Block& body);

/// Returns the function's definition. `head` is its signature, and `taken` has the names that variables must not hide.
std::string print_function(const std::string& head, const Block& body, llvm::ArrayRef<Variable> variables,
                           const llvm::StringSet<>& taken);

}  // namespace ebb::compiler

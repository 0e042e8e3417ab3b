// Keeps the C++ variables of one function while the function is written, and makes its signature.
//
// `Variables` has decided which LLVM values need a variable. `Locals` gives each variable a type, a stem for its name
// and a mark (statement.hpp) when a writer first mentions it. It also lends the writers the facts that they share.
#pragma once

#include "emit/expression.hpp"
#include "emit/statement.hpp"
#include "emit/variables.hpp"

namespace ebb::compiler {

/// Returns the mark of the tape, which is every function's first variable.
inline std::string tape_mark() { return mark_of(0); }

/// Returns the mark of the caught exception (cleanups.hpp), which is every function's second variable.
inline std::string thrown_mark() { return mark_of(1); }

class Locals {
 public:
  Locals(const llvm::Function& function, Unit& unit, Pointees& pointees);

  [[nodiscard]] const llvm::Function& function() const { return function_; }
  [[nodiscard]] Unit& unit() const { return unit_; }
  [[nodiscard]] Pointees& pointees() const { return pointees_; }
  [[nodiscard]] const Variables& variables() const { return variables_; }

  /// Returns the signature, with marks in place of the parameters' names.
  [[nodiscard]] const std::string& head() const { return head_; }
  [[nodiscard]] llvm::ArrayRef<Variable> declared() const { return declared_; }

  /// Returns the names that a variable must not hide. `reserve` adds one.
  [[nodiscard]] const llvm::StringSet<>& taken() const { return taken_; }
  void reserve(llvm::StringRef name) { taken_.insert(name); }

  /// Returns the index of the value's variable. Only the first call declares it, so later signs and stems are ignored.
  std::size_t declare(const llvm::Value& value, Sign sign, const std::string& stem = "");

  /// These return the value's variable, as a mark or with its type, and declare the variable if it is new.
  std::string mark(const llvm::Value& value);
  Expression variable_of(const llvm::Value& value);

  /// Declares an allocation of fixed size as a C++ array.
  void declare_array(const llvm::AllocaInst& array);

  /// Declares a temporary with the type of the variable that `mark` stands for, and returns the temporary's mark.
  std::string declare_copy_of(const std::string& mark);

  /// Returns the C++ name of a type. A pointer points to `Pointees::of(key)`, or to void if `key` is null.
  std::string type_name(llvm::Type& type, const void* key);

  /// Makes an expression of `text`, whose C++ type must be `type_name(type, key)`.
  Expression typed(std::string text, llvm::Type& type, const void* key);

  /// The current instruction is the one being written. A refusal names its line.
  [[nodiscard]] const llvm::Instruction& current() const { return *current_; }
  void set_current(const llvm::Instruction& instruction) { current_ = &instruction; }

  /// Refuses the request, and returns the placeholder "?" so that the caller can go on.
  Expression unsupported(const llvm::Twine& what);

 private:
  struct Declared {
    std::size_t index;
    Expression expression;
  };

  void write_head();

  const llvm::Function& function_;
  Unit& unit_;
  Pointees& pointees_;
  Variables variables_;
  std::vector<Variable> declared_;
  llvm::DenseMap<const llvm::Value*, Declared> known_;  ///< The key is the first of the values that share a variable.
  llvm::StringSet<> taken_;
  std::string head_;
  const llvm::Instruction* current_ = nullptr;
};

}  // namespace ebb::compiler

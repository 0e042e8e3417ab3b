// Writes one function's instructions as expressions and simple statements.
//
// writer.cpp has variables and arithmetic, accesses.cpp memory, and calls.cpp calls.
#pragma once

#include "emit/addresses.hpp"
#include "emit/numbers.hpp"
#include "emit/statement.hpp"
#include "emit/variables.hpp"

namespace ebb::compiler {

class Writer {
 public:
  Writer(const llvm::Function& function, Unit& unit, Pointees& pointees);

  /// The signature, with its parameters' marks.
  [[nodiscard]] const std::string& head() const { return head_; }
  [[nodiscard]] llvm::ArrayRef<Variable> declared() const { return declared_; }
  [[nodiscard]] const llvm::StringSet<>& taken() const { return taken_; }
  [[nodiscard]] const Variables& variables() const { return variables_; }

  /// Adds what the instruction does, unless it is folded or a branch. A value must come before its uses.
  void add(const llvm::Instruction& instruction, Block& block);

  /// The assignments to the phis of `to`.
  Block copies(const llvm::BasicBlock& from, const llvm::BasicBlock& to);

  /// It may be a pointer, so it fits only where C++ converts to bool.
  Expression condition(const llvm::Value& value, bool is_negated = false);
  std::string mark(const llvm::Value& value);
  [[nodiscard]] std::string place_of(const llvm::DILocation* at) const;

 private:
  Expression value(const llvm::Value& value);
  Expression compute(const llvm::Instruction& instruction);
  Expression constant(const llvm::Constant& constant);
  Expression arithmetic(const llvm::BinaryOperator& operation);
  Expression conversion(const llvm::CastInst& conversion);
  Expression comparison(const llvm::CmpInst& comparison, llvm::CmpInst::Predicate predicate);
  Expression choice(const llvm::SelectInst& select);
  Expression element(const llvm::Value& aggregate, unsigned index);
  Expression unsupported(const llvm::Twine& what);

  /// The value, as one of a type that the text declares. `key` chooses a pointer's type.
  Expression fitted(const llvm::Value& value, const void* key);
  Expression typed(std::string text, llvm::Type& type, const void* key);
  std::string type_name(llvm::Type& type, const void* key);
  std::size_t declare(const llvm::Value& value, Sign sign, const std::string& stem = "");
  std::string better_stem(const llvm::Instruction& instruction);
  [[nodiscard]] std::string place_of(const llvm::Instruction& instruction) const;
  void write_head();
  Statement assign(const llvm::Value& target, const Expression& source);

  // accesses.cpp
  Expression scalar_of(std::string text, const Shape& shape);
  Expression global(const llvm::GlobalValue& symbol);
  Expression index(const Displacement& entries);
  std::string lvalue(const Expression& base, const Path& path);
  std::string scalar_at(const Location& location, const Path& path);
  std::optional<Expression> distance(const llvm::BinaryOperator& operation);
  Expression address(const llvm::Value& pointer);
  Expression located(const llvm::CallBase& locate);
  Expression load(const llvm::Value& address, llvm::Type& type, const void* key);
  Expression atomic(const llvm::Instruction& access);
  Expression volatile_at(const llvm::Instruction& access, const llvm::Value& moved);
  std::string store(const llvm::Value& address, const llvm::Value& stored, bool adds);
  void add_store(const llvm::Value& address, const llvm::Value& stored, bool adds, Block& block);
  std::string slot(const llvm::CallBase& access);
  void add_array(const llvm::AllocaInst& array, Block& block);
  std::string member_name(const llvm::LoadInst& load);

  // calls.cpp
  Expression called(const llvm::CallBase& call);
  Expression operation(const llvm::CallBase& call);
  Expression support(const llvm::CallBase& call, llvm::StringRef name);
  Expression intrinsic(const llvm::IntrinsicInst& call);
  Expression external(const llvm::CallBase& call, const llvm::Function& callee);
  Expression through_symbol(const llvm::CallBase& call, const std::string& function);
  Expression named_call(const std::string& name, const llvm::CallBase& call, unsigned count);
  Expression untyped(Expression pointer);
  void add_copy(const llvm::CallBase& copy, bool is_backwards, Block& block);

  struct Declared {
    std::size_t index;
    Expression expression;
  };

  const llvm::Function& function_;
  Unit& unit_;
  Pointees& pointees_;
  Variables variables_;
  std::vector<Variable> declared_;  ///< The tape comes first, and then the exception.
  llvm::DenseMap<const llvm::Value*, Declared> known_;
  llvm::StringSet<> taken_;
  std::string head_;
  std::string tape_ = mark_of(0);
  std::string thrown_ = mark_of(1);
  const llvm::Instruction* current_ = nullptr;
  const llvm::Value* guard_ = nullptr;  ///< The condition of the last statement, if that was a guarded store.
};

}  // namespace ebb::compiler

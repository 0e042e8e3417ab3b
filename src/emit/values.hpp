// Writes an LLVM value as a C++ expression, by recursion through its folded operands.
//
// Constants, arithmetic, casts, comparisons and selects are written here. Memory goes to `AccessWriter`, and calls go
// to `CallWriter`.
#pragma once

#include "emit/calls.hpp"

namespace ebb::compiler {

class ValueWriter final : public OperandWriter {
 public:
  explicit ValueWriter(Locals& locals) : locals_(locals), accesses_(locals, *this), calls_(locals, *this, accesses_) {}
  ValueWriter(const ValueWriter&) = delete;
  ValueWriter& operator=(const ValueWriter&) = delete;

  Expression value(const llvm::Value& value) override;
  Expression fitted(const llvm::Value& value, const void* key) override;
  Expression condition(const llvm::Value& value) override { return condition(value, false); }
  Expression condition(const llvm::Value& value, bool is_negated);

  /// Writes the instruction's computation, even if the result has a variable.
  Expression compute(const llvm::Instruction& instruction);

  AccessWriter& accesses() { return accesses_; }
  CallWriter& calls() { return calls_; }

 private:
  Expression constant(const llvm::Constant& constant);
  Expression element(const llvm::Value& aggregate, unsigned index);
  Expression arithmetic(const llvm::BinaryOperator& operation);
  Expression conversion(const llvm::CastInst& conversion);
  Expression comparison(const llvm::CmpInst& comparison, llvm::CmpInst::Predicate predicate);
  Expression choice(const llvm::SelectInst& select);

  Locals& locals_;
  AccessWriter accesses_;
  CallWriter calls_;
};

}  // namespace ebb::compiler

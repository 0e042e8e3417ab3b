// Transposes each linear instruction. On the left below, `dy` is the tangent of y. On the right it is the *adjoint* of
// y: the derivative of the output with respect to y.
//
//   dy = scale(da, b)     =>     da += scale(dy, b)
//   dy = load %shadow     =>     *%shadow += dy
//   store dx, %shadow     =>     dx += *%shadow;  *%shadow = 0
//
// A read of a tangent becomes an addition to its adjoint. A definition of a tangent, or a store to it, *takes* the
// adjoint: it reads the adjoint and resets it to zero, because the value that was there before did not reach those
// uses.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"
#include "reverse/linear_code.hpp"
#include "reverse/variables.hpp"

namespace ebb::compiler {

/// The adjoints of one function's tangents.
class Adjoints {
 public:
  /// Makes a value of the forward sweep available at the builder.
  using Primal = llvm::function_ref<llvm::Value*(llvm::Value*)>;

  Adjoints(llvm::Function& propagate, llvm::Value& arena, const LinearSet& linear, const Flow& flow)
      : arena_(arena), linear_(linear), flow_(flow), library_(flow.library()), variables_(propagate) {}

  void transpose(llvm::Instruction& instruction, Primal primal, llvm::IRBuilderBase& builder);

  /// Returns a tangent's adjoint, or null for zero, and resets it for the iteration before.
  llvm::Value* take(llvm::Value& tangent, llvm::IRBuilderBase& builder);

  /// Adds `amount` to a tangent's adjoint. It does nothing if the tangent is a constant or the amount is null.
  void add(llvm::Value& tangent, llvm::Value* amount, llvm::IRBuilderBase& builder);

  AdjointVariables& variables() { return variables_; }

 private:
  void transpose_arithmetic(llvm::Instruction& instruction, llvm::Value& adjoint, Primal primal,
                            llvm::IRBuilderBase& builder);
  void transpose_call(llvm::CallInst& call, Primal primal, llvm::IRBuilderBase& builder);
  bool is_local(const llvm::Value& tangent);
  void trap(const llvm::Instruction& at, llvm::Value& given, llvm::Value& made, llvm::IRBuilderBase& builder) const;

  llvm::Value& arena_;
  const LinearSet& linear_;
  const Flow& flow_;
  const Library& library_;
  llvm::DenseMap<const llvm::Value*, llvm::Value*> within_block_;
  llvm::DenseMap<const llvm::Value*, bool> locals_;
  AdjointVariables variables_;
};

}  // namespace ebb::compiler

// An *exact test* is a branch or a select that goes one way only if two floating-point numbers are equal. That way is
// the *short cut*. A condition may have other parts, so the *decider* is the part that tests for equality.
//
//   br (w == 0 || skip), %short, %general        decider: w == 0
//   br (re != 0 || im != 0), %general, %short    decider: the whole condition, with two comparisons
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "prepare/builders.hpp"

namespace ebb::compiler {

struct ExactTest {
  llvm::Instruction* choice;  ///< The branch or the select.
  bool short_when;            ///< The value of its condition that takes the short cut.
  llvm::Value* decider;       ///< The short cut is taken whenever this part of the condition has the value `decides`.
  bool decides;
  /// When the decider takes the short cut, the operands of each of these comparisons are equal.
  llvm::SmallVector<llvm::FCmpInst*, 2> comparisons;

  [[nodiscard]] llvm::Value* condition() const;

  /// Emits the test of whether the numbers are equal.
  llvm::Value* is_equal(llvm::IRBuilderBase& builder) const { return decides ? decider : builder.CreateNot(decider); }

  /// Emits the condition as it would be if the numbers were not equal.
  llvm::Value* condition_if_unequal(llvm::IRBuilderBase& builder) const;
};

/// Returns the exact tests in the condition of a branch, or of a select between numbers. Any other instruction has
/// none.
llvm::SmallVector<ExactTest, 1> exact_tests_of(llvm::Instruction& choice);

}  // namespace ebb::compiler

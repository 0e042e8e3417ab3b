// An *exact test* is a branch or a select that goes one way only if two floating-point numbers are equal, or all but
// equal. That way is the *short cut*. A condition may have other parts, so the *decider* is the part that tests this.
//
//   br (w == 0 || skip), %short, %general        decider: w == 0
//   br (re != 0 || im != 0), %general, %short    decider: the whole condition, with two comparisons
//   br (fabs(x) < 1e-12), %short, %general       decider: the whole condition, which is a band around x == 0
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "prepare/builders.hpp"

namespace ebb::compiler {

/// A *band* is a comparison that holds where `tested` is close to zero.
struct Band {
  llvm::FCmpInst* comparison;
  llvm::Value* tested;
  llvm::Value* bound;
  /// A wider band is part of the function's definition, since differences of the function can see it.
  double widest;
};

struct ExactTest {
  llvm::Instruction* choice;  ///< The branch or the select.
  bool short_when;            ///< The value of its condition that takes the short cut.
  llvm::Value* decider;       ///< The short cut is taken whenever this part of the condition has the value `decides`.
  bool decides;
  /// When the decider takes the short cut, each of these comparisons is a band that holds, or has equal operands.
  llvm::SmallVector<llvm::FCmpInst*, 2> comparisons;
  llvm::SmallVector<Band, 1> bands;

  [[nodiscard]] llvm::Value* condition() const;

  /// Whether the decider takes the short cut only close to the point. That is not so for `x < 1e-12`, or for a bound
  /// that only the run time knows.
  [[nodiscard]] bool is_narrow() const;

  /// Emits the test of whether the numbers are equal, or within a narrow band.
  llvm::Value* is_equal(llvm::IRBuilderBase& builder) const;

  /// Emits the condition as it would be if the numbers were not equal.
  llvm::Value* condition_if_unequal(llvm::IRBuilderBase& builder) const;

  /// Emits the test of whether the short arm would be taken even if the numbers were not equal.
  llvm::Value* has_other_reason(llvm::IRBuilderBase& builder) const;
};

/// Returns the exact tests in the condition of a branch, or of a select between numbers. Any other instruction has
/// none.
llvm::SmallVector<ExactTest, 1> exact_tests_of(llvm::Instruction& choice);

}  // namespace ebb::compiler

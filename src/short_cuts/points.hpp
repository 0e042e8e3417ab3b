// Finds the point at which an exact test takes its short cut. A *measure* is a number that is never negative, and is
// zero only if all its parts are. So a test of a measure against zero fixes each of those parts.
//
//   sqrt(x * x + (a - b) * (a - b)) < 1e-12      =>      x == 0 and a == b
#pragma once

#include <llvm/IR/Dominators.h>

#include "short_cuts/exact_tests.hpp"

namespace ebb::compiler {

struct TestedPoint {
  /// `other` is not computed from `number`.
  struct Equality {
    llvm::Value* number;
    llvm::Value* other;
  };

  TestedPoint() = default;
  TestedPoint(const ExactTest& test, const llvm::DominatorTree& dominators);

  void add_equality(llvm::Value* a, llvm::Value* b, const llvm::DominatorTree& dominators);

  /// Emits the test of whether the short arm is taken just because the numbers are equal. A number that is compared
  /// with itself, as in a particle's distance from itself, has no derivative to lose.
  llvm::Value* loses_derivative(const ExactTest& test, llvm::IRBuilderBase& builder) const;

  /// Whether the value is a measure, a number that is compared with a constant, or the difference of two equal numbers.
  [[nodiscard]] bool fixes(const llvm::Value& value) const;

  /// Whether the value is zero at the point, or is a multiple of such a value.
  [[nodiscard]] bool vanishes(const llvm::Value& value, unsigned depth = 0) const;

  llvm::SmallVector<Equality, 3> equalities;
  llvm::SmallVector<llvm::Value*, 4> measures;  ///< Each comes after the measures that it is computed from.

 private:
  void add_zero(llvm::Value* value, const llvm::DominatorTree& dominators);
};

/// Returns 1 for a measure that grows as its parts do, 2 for one that grows as their squares, and 0 for any other
/// value.
unsigned degree_of_measure(const llvm::Value& value);

std::optional<double> constant_value(const llvm::Value& value);

}  // namespace ebb::compiler

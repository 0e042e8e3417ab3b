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

  /// If a select asks whether one of the measures is zero, returns what it gives beside the point, and otherwise null.
  [[nodiscard]] llvm::Value* beside(const llvm::SelectInst& choice) const;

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

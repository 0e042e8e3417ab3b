// Rewrites a short cut in one of two ways: its derivative comes from the general arm, or is a run-time error. Neither
// rewrite changes a value that the function computes.
#pragma once

#include "short_cuts/arms.hpp"
#include "short_cuts/points.hpp"

namespace ebb::compiler {

struct ShortCut {
  const ExactTest& test;
  const TestedPoint& point;
  const Arms& arms;
  llvm::Value& number;      ///< One of the tested numbers, which is active.
  llvm::StringRef problem;  ///< The message of its errors.
};

/// Makes the general arm always run and supply the derivatives. If the test guards a cache, the general arm supplies
/// them only where it reproduces the cached value.
void run_general_arm(const ExactTest& test, const Arms& arms, bool is_cache);

/// Makes the derivative an error wherever the short cut is taken.
void refuse_short_cut(const ShortCut& cut);

/// Adds a block through which the short arm of a branch reaches the join, and returns it.
llvm::BasicBlock* end_of_short_arm(const ExactTest& test, const Arms& arms);

/// Returns `formula` plus a term of zero that stands for its unknown curvature in `distance`, in a Hessian's pattern
/// too. Where `fails` holds, that term makes a second derivative an error.
llvm::Value* with_curvature_check(llvm::Value* formula, llvm::Value* distance, llvm::Value* fails, llvm::Value& number,
                                  llvm::Value* problem, llvm::IRBuilderBase& builder);

/// *Pins* a result: returns `is_equal ? short_value : general`, with the derivative of `general`.
llvm::Value* pinned(llvm::Value* is_equal, llvm::Value* short_value, llvm::Value* general,
                    llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

// Rewrites a function's loops and integers in the IR, so that structure.hpp can write ordinary `for` loops with few
// casts.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "model/library.hpp"

namespace ebb::compiler {

/// Gives each reverse loop a counter that runs downwards.
///
///   for (step = 0; step <= last; ++step) i = last - step   =>   for (i = last; i >= 0; --i)
void count_down(llvm::Function& function);

/// Returns whether `count_down` made the counter. The test of such a loop always holds before the first iteration.
inline bool counts_down(const llvm::PHINode& counter) { return counter.getName().contains(".down"); }

/// Replaces the tape's count of iterations with the loop's own variable.
void merge_counters(llvm::Function& function);

/// Hoists a latch that has only floating-point sums above the loop's exit test, so that the test ends the iteration.
void empty_latches(llvm::Function& function);

/// Moves the start values of each loop into its preheader, and its next values and its test towards its end. A next
/// value that is computed after all uses of the previous one can share its variable.
void sink_steps(llvm::Function& function, const Library& library);

/// Marks the integer operations that provably cannot overflow or be negative, so that their text needs no cast.
void prove_ranges(llvm::Function& function);

/// Returns the integer comparison on which the loop's latch branches, or null.
llvm::ICmpInst* latch_test(const llvm::Loop& loop);

}  // namespace ebb::compiler

// Brings loops and their integers to the forms that people write.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

#include "core/library.hpp"

namespace ebb::compiler {

/// for (step = 0; step <= last; ++step) i = last - step   =>   for (i = last; i >= 0; --i)
void count_down(llvm::Function& function);

/// Whether `count_down` made it. Its loop's test then holds at the start.
inline bool counts_down(const llvm::PHINode& counter) { return counter.getName().contains(".down"); }

/// Replaces the tape's count of iterations with the loop's own variable.
void merge_counters(llvm::Function& function);

/// Moves the sums between a loop's test and its back edge before the test.
void empty_latches(llvm::Function& function);

/// Moves each loop's first values to its start, and its next values and its test towards its end. A next value that
/// follows all uses of the last can take its variable.
void sink_steps(llvm::Function& function, const Library& library);

/// Marks the arithmetic that cannot overflow or be negative, which then needs no cast.
void prove_ranges(llvm::Function& function);

/// The comparison that ends a loop's latch, or null.
llvm::ICmpInst* latch_test(const llvm::Loop& loop);

}  // namespace ebb::compiler

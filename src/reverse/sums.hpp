// Finds the sums whose terms can be reversed one by one, so that the tape holds one term at a time.
//
//   loop: %d_sum = phi [%d_start], [%d_next]          loop: %d_next = 0 + %d_term
//         %d_next = %d_sum + %d_term            =>          sink(%d_next, 0.5)
//   exit: sink(scale(%d_next, 0.5), 1)                exit: sink(scale(%d_start, 0.5), 1)
//
// The *seed* of a sum is its adjoint, and each added term has that adjoint too. If the seed is known before the loop
// starts, each term gets a sink of its own, and can be reversed straight after it is computed. The loop is then called
// *separated*. That takes three conditions:
//
// 1. Each tangent that passes between iterations is an *accumulator*, which only has terms added to it.
// 2. The seed of each sum that leaves the loop can be computed before the loop. It is found by transposing the linear
//    code between the loop's exit and the sinks.
// 3. The loop exits only at its latch, and its iterations are independent in memory (analysis/independence.hpp).
#pragma once

#include "ir/control_flow.hpp"
#include "ir/remarks.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// Returns the linear phis of a loop's header if all of them are accumulators, and otherwise nothing.
std::optional<llvm::SmallVector<llvm::PHINode*>> find_accumulators(const llvm::Loop& loop, const LinearSet& linear);

/// Computes, before `source`, the adjoint of a tangent that `source` produces. Returns null if it is not known there.
llvm::Value* seed_before(llvm::Instruction& tangent, llvm::Instruction& source, ControlFlow& flow, LinearSet& linear);

/// Returns the loops that it separated. `is_independent` says whether a loop's use of memory allows that.
llvm::SmallVector<llvm::Loop*> separate_terms(ControlFlow& flow, LinearSet& linear,
                                              llvm::function_ref<bool(const llvm::Loop&)> is_independent,
                                              Remarks* remarks);

}  // namespace ebb::compiler

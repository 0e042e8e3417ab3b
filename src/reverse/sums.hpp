// Finds the sums whose terms can be reversed one by one, so that the tape holds one term at a time.
//
//   loop: %d_sum = phi [%d_start], [%d_next]          loop: %d_next = 0 + %d_term
//         %d_next = %d_sum + %d_term            =>          sink(%d_next, 0.5)
//   exit: sink(scale(%d_next, 0.5), 1)                exit: sink(scale(%d_start, 0.5), 1)
//
// The seed of the sum is known before the loop starts, so each term gets a sink of its own.
#pragma once

#include "core/control_flow.hpp"
#include "core/remarks.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// The phis of a loop's header that are linear, if each only gains terms, and otherwise nothing.
std::optional<llvm::SmallVector<llvm::PHINode*>> find_accumulators(const llvm::Loop& loop, const LinearSet& linear);

/// The adjoint of a tangent that `source` gives, computed before that, or null if it is not known there.
llvm::Value* seed_before(llvm::Instruction& tangent, llvm::Instruction& source, ControlFlow& flow, LinearSet& linear);

/// Returns the loops that were rewritten. `is_independent` answers for what they do to memory.
llvm::SmallVector<llvm::Loop*> separate_terms(ControlFlow& flow, LinearSet& linear,
                                              llvm::function_ref<bool(const llvm::Loop&)> is_independent,
                                              Remarks* remarks);

}  // namespace ebb::compiler

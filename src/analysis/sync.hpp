// Finds the instructions by which one thread orders its work with another's.
//
// The reverse sweep must keep each such order. It is sound to find too many. So within a parallel region, every call
// that may write anything counts, and so does every atomic instruction that is not relaxed.
#pragma once

#include "analysis/activity.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

Sync sync_of(const llvm::Instruction& instruction, const Flow& flow);

/// Returns the atomic instructions that pass the filter and touch active numbers, or that were refused.
llvm::SmallVector<llvm::Instruction*> active_atomics(const Activity& activity, llvm::ArrayRef<Refusal> refusals,
                                                     llvm::function_ref<bool(const llvm::Instruction&)> filter);

}  // namespace ebb::compiler

// The reverse of a kernel's barrier is a barrier.
//
//   call @barrier()     =>     call @barrier();  pullback(@reverse_aligned)           if all threads get here
//                              call @barrier(meetings);  pullback(@reverse_barriers)  if some may have returned
//
// ebb/detail/cuda/sync.hpp explains the second.
#pragma once

#include "cuda/grid.hpp"

namespace ebb::compiler {

/// The builder stands after the clone. Returns whether the clone is gone.
bool linearize_meeting(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena,
                       const Grid& grid, llvm::IRBuilderBase& builder);

/// Comes before the kernel's return.
void wait_for_others(llvm::Value& arena, const Grid& grid, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

// Differentiates a kernel's barriers. The reverse of a barrier is a barrier.
//
//   call @barrier()    =>    call @barrier();  pullback(@reverse_aligned)               if all threads get here
//                            call @barrier(sync_kinds);  pullback(@reverse_barriers)    if some may have exited
//
// ebb/detail/cuda/sync.hpp explains the second form.
#pragma once

#include "extensions/cuda/grid.hpp"

namespace ebb::compiler {

/// Linearises a synchronisation point. The builder must stand after `clone`. Returns whether `clone` was erased.
bool linearize_barrier(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena,
                       const Grid& grid, llvm::IRBuilderBase& builder);

/// Emits the code before the kernel's return by which an exited thread keeps attending the others' barriers.
void wait_for_others(llvm::Value& arena, const Grid& grid, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

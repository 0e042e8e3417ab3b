// Leaves a call of MPI as it is, and tells libebb_mpi about its shadows. That library has the derivative.
//
//   call @MPI_Send(%p, ...)     =>     %mark = call @ebb_mpi_announce(%arena, @site, %p, %p.shadow, null, null)
//                                      call @MPI_Send(%p, ...)
//                                      call @ebb_mpi_conclude(%arena)
//                                      pullback(@ebb_mpi_reverse, %mark, %arena)
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// The builder stands after the clone. `shadow_of` takes an argument of the original.
void linearize_message(const llvm::CallBase& call, llvm::CallBase& clone,
                       llvm::function_ref<llvm::Value*(const llvm::Value&)> shadow_of, llvm::Value& arena,
                       const Activity& activity, llvm::IRBuilderBase& builder);

/// These two go round the body of a thunk whose flow has messages.
void enter_messages(llvm::Value& arena, const Flow& flow, llvm::IRBuilderBase& builder);
void leave_messages(llvm::Value& arena, const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

// Leaves an MPI call as it is, and announces its shadows to libebb_mpi, which computes the derivative.
//
//   call @MPI_Send(%p, ...)     =>     %mark = call @ebb_mpi_announce(%arena, @site, %p, %p.shadow, null, null)
//                                      call @MPI_Send(%p, ...)
//                                      call @ebb_mpi_conclude(%arena)
//                                      pullback(@ebb_mpi_reverse, %mark, %arena)
#pragma once

#include "forward/linear_call.hpp"

namespace ebb::compiler {

/// The builder in `message` must stand after the clone.
void linearize_message(const LinearCall& message);

/// These emit the calls before and after the body of a thunk that passes messages.
void enter_messages(llvm::Value& arena, const Flow& flow, llvm::IRBuilderBase& builder);
void leave_messages(llvm::Value& arena, const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

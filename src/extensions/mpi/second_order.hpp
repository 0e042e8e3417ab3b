// Makes the forward derivative of an MPI call ordinary code, which an outer derivative can analyse.
//
//   call @MPI_Send(%p, ...)     =>     call @ebb_mpi_tangents(%arena, @site, %p, %p.shadow, null, null)
//                                      call @MPI_Send(%p.shadow, ...)
//                                      call @MPI_Send(%p, ...)
//
// The first MPI call is the *tangent call*. It shows the outer derivative where the tangents go, and is announced like
// any other call. libebb_mpi does not run it, but sends the tangents with the derivatives of the second call.
#pragma once

#include "forward/linear_call.hpp"

namespace ebb::compiler {

inline constexpr llvm::StringLiteral tangent_marker = "ebb_mpi_tangents";

/// Adds the tangent call before the clone. `announcement` has the arguments of `ebb_mpi_announce`.
void add_tangent_call(const LinearCall& message, llvm::ArrayRef<llvm::Value*> announcement);

bool has_tangent_calls(const Flow& flow);

/// Refuses the calls of an inner derivative that can have no tangent call.
void check_second_order(const Activity& activity, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

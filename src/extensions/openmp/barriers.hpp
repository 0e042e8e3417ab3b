// Differentiates OpenMP's synchronisation. The reverse of a barrier is a barrier. Every other synchronisation point
// takes a ticket from one counter, and is reversed after all the points with later tickets.
//
//   call @__kmpc_critical(...)     =>     call @__kmpc_critical(...)
//                                         %ticket = call @note_lock()
//                                         pullback(@reverse_lock, %ticket, %arena)
//
// An ordered atomic or a call with no body may both acquire and release, so it takes a ticket on each side.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Adds code both before `clone` and at the builder, which must stand after `clone`.
void linearize_team_sync(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena,
                         const Flow& flow, llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

// The reverse of a barrier is a barrier. Any other meeting of threads takes a ticket, and is reversed after all later
// ones.
//
//   call @__kmpc_critical(...)     =>     call @__kmpc_critical(...)
//                                         %ticket = call @note_lock()
//                                         pullback(@reverse_lock, %ticket, %arena)
//
// An ordered atomic may be such a meeting, and so may a call with no body. Those take a ticket on each side.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// What an instruction does to other threads that the reverse sweep must mirror.
Sync sync_of(const llvm::Instruction& instruction, const Flow& flow);

/// The reverse sweep calls the support function `reverse(note, arena)` at this point.
void add_pullback(llvm::StringRef reverse, llvm::Value* note, llvm::Value& arena, const Flow& flow,
                  llvm::IRBuilderBase& builder);

/// Adds the part before the clone, and at the builder, which stands after it, the other.
void linearize_sync(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena, const Flow& flow,
                    llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

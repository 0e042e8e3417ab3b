// Lowers the typed operations that a device treats in its own way.
//
//   add_shared(locate(%present, %p), %d)     =>     if (%present) call @add_by_warp_double(%p, %d)
//   read_slot(%frame, w, 8, %n, %i)          =>     load slot(%thread, %frame, 8 * %n + 8 * %i)
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "model/library.hpp"

namespace ebb::compiler {

/// Lowers one function. `scale` and `accumulate` are left for the common lowering.
void lower_for_device(llvm::Function& function, const Library& library);

/// Returns the parameter of a generated device function that is its cuda::Thread.
llvm::Argument* thread_of(llvm::Function& function);

/// Returns an instruction's source location, such as "kernel.cu:41", as a string that device code can read.
llvm::Constant* device_place(const llvm::Instruction& instruction, const Library& library,
                             llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

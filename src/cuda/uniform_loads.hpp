// Moves the load of a tangent that a whole block shares to the start of the kernel.
//
//   entry: ...                                  entry: %d_a = load %a.shadow
//   loop:  %d_a = load %a.shadow        =>      loop:  ...
//
// Its adjoint then gathers in a register, and every thread comes to the one sum at the end of the reverse sweep.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// A load whose address is not known there is left to the warp.
void hoist_uniform_loads(llvm::Function& linear);

}  // namespace ebb::compiler

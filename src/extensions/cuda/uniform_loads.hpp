// Moves the load of a tangent that a whole block shares to the start of the kernel.
//
//   entry: ...                                  entry: %d_a = load %a.shadow
//   loop:  %d_a = load %a.shadow        =>      loop:  ...
//
// The load's adjoint then accumulates in a register, and every thread reaches one sum over the block at the end of the
// reverse sweep.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// A load whose address cannot be computed in the entry block stays where it is, and gets a sum over the warp instead.
void hoist_uniform_loads(llvm::Function& linear);

}  // namespace ebb::compiler

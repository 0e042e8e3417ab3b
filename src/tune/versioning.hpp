// Gives an innermost loop a fast copy, for when its adjoints are present and do not overlap.
//
//   loop: %i = either_order(%step, %last)           br %present and %apart, %loop.fast, %loop
//         %p = locate(%present, %s, ...)     =>     loop:      %i = %last - %step;  %p = locate(...)
//                                                   loop.fast: %i = %step;          %p = %s
//
// Any adjoint may be null, and the test for that would keep the loop from vectorising.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// The loops must be in LLVM's simplified and closed form. No `either_order` remains.
void version_loops(llvm::Function& function);

}  // namespace ebb::compiler

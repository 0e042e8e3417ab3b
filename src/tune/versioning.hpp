// Gives an innermost loop a fast copy, for when its adjoints are present and do not overlap.
//
//   loop: %i = either_order(%step, %last)           br %present and %apart, %loop.fast, %loop
//         %p = locate(%present, %s, ...)     =>     loop:      %i = %last - %step;  %p = locate(...)
//                                                   loop.fast: %i = %step;          %p = %s
//
// Any adjoint may be null, and the test for that would keep the loop from vectorising.
#pragma once

#include <llvm/Transforms/Utils/ValueMapper.h>

#include "core/control_flow.hpp"

namespace ebb::compiler {

/// The copy runs if `is_fast` holds. It leaves the dominators of the exits out of date.
void copy_loop(llvm::Loop& loop, llvm::Value* is_fast, llvm::ValueToValueMapTy& copies, ControlFlow& flow);

/// The loops must be in LLVM's simplified and closed form. No `either_order` remains.
void version_loops(llvm::Function& function);

}  // namespace ebb::compiler

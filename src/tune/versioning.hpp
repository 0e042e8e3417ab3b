// Gives an innermost loop a fast copy, for when its adjoints are present and do not overlap.
//
//   loop: %i = either_order(%step, %last)           br %present and %apart, %loop.fast, %loop
//         %p = locate(%present, %s, ...)     =>     loop:      %i = %last - %step;  %p = locate(...)
//                                                   loop.fast: %i = %step;          %p = %s
//
// Any adjoint may be null, and the test for that would keep the loop from vectorising. So the tests that do not change
// in the loop are made once, before it. If the order of the iterations is free (order.hpp), the fast copy also runs
// forwards, and its stencils become gathers (gather.hpp). The original loop remains for all other cases.
#pragma once

#include <llvm/Transforms/Utils/ValueMapper.h>

#include "ir/control_flow.hpp"

namespace ebb::compiler {

/// Adds a copy of the loop that runs instead if `is_fast` holds. The dominators of the exits are left out of date.
void copy_loop(llvm::Loop& loop, llvm::Value* is_fast, llvm::ValueToValueMapTy& copies, ControlFlow& flow);

/// Versions the innermost loops, which must be in LLVM's simplified and closed (LCSSA) forms. Every `either_order` is
/// replaced.
void version_loops(llvm::Function& function);

}  // namespace ebb::compiler

// Has a small derivative inlined into the user's code, where a call would cost about as much as its arithmetic.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// Whether a derivative is short and has no loop.
bool is_small_and_straight(const llvm::Function& derivative);

/// Marks a small, straight derivative `always_inline`, together with the functions of Ebb's headers that lead to it.
void inline_if_small(llvm::Function& derivative);

}  // namespace ebb::compiler

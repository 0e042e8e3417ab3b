// Makes a small derivative cost no call.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// If a derivative is short and straight, has it inlined, with the layers of Ebb's headers that lead to it.
void inline_if_small(llvm::Function& derivative);

}  // namespace ebb::compiler

// Gives an innermost loop a fast copy for when all its adjoints are present.
//
//   loop: %p = locate(%present, %s, ...)     =>     br %present, %loop.fast, %loop
//                                                   loop.fast: %p = %s
//
// Any adjoint may be null, and the test for that would keep the loop from vectorising.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

void version_on_shadows(llvm::Function& function);

}  // namespace ebb::compiler

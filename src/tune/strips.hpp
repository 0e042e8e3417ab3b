// Cuts a loop's iterations into short runs called *strips*, and runs each strip stage by stage (stages.hpp). A buffer
// passes each value from its stage to the later ones.
//
//   for i in 0..n:                           for each strip:
//     sum += 1 / sqrt(x[i])          =>        for i in strip: buffer[i] = 1 / sqrt(x[i])
//                                              for i in strip: sum += buffer[i]
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// The loops must be in LLVM's simplified and closed (LCSSA) forms. The buffers are on the stack.
void run_in_strips(llvm::Function& function);

}  // namespace ebb::compiler

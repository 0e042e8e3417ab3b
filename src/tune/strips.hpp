// Runs a loop in strips, and each strip stage by stage (tune/stages.hpp).
//
//   for i in 0..n:                           for each strip:
//     sum += 1 / sqrt(x[i])          =>        for i in strip: buffer[i] = 1 / sqrt(x[i])
//                                              for i in strip: sum += buffer[i]
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// The loops must be in LLVM's simplified and closed form. The buffers are on the stack.
void run_in_strips(llvm::Function& function);

}  // namespace ebb::compiler

// Shortens libstdc++'s zeroing of a new vector, so that the output of --emit-derivatives is easier to read.
//
//   p[0] = 0;  for (i = 1; i < n; ++i) p[i] = p[0]     =>     memset(p, 0, 8 n)
#pragma once

#include <llvm/IR/Module.h>

namespace ebb::compiler {

void shorten_zeroing(llvm::Module& module);

}  // namespace ebb::compiler

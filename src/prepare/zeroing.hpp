// libstdc++ zeroes a new vector's first number, and copies that in a loop. For a reader, one memset says the same.
#pragma once

#include <llvm/IR/Module.h>

namespace ebb::compiler {

void shorten_zeroing(llvm::Module& module);

}  // namespace ebb::compiler

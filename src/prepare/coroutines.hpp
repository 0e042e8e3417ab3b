// Turns each C++20 coroutine into ordinary functions and a frame on the heap, as LLVM would later. The stages then see
// only loads, stores and calls through pointers.
#pragma once

#include <llvm/IR/Module.h>

namespace ebb::compiler {

void split_coroutines(llvm::Module& module);

}  // namespace ebb::compiler

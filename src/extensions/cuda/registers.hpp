// Estimates whether a derivative needs more registers than the largest block of threads allows.
//
// Each derivative has a kernel that is limited to those registers, so that it launches with any block. That kernel
// would be slow if it spilled much, so a derivative that needs more also gets a kernel without the limit.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

bool needs_many_registers(llvm::Function& function);

}  // namespace ebb::compiler

// The tangent of each arithmetic instruction.
//
//   y = a * b      =>     dy = scale(b, da) + scale(a, db)
//   y = sin(x)     =>     dy = scale(cos(x), dx)
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "core/library.hpp"

namespace ebb::compiler {

/// `tangents` has an entry for each operand, and null stands for zero, as it does in the result.
llvm::Value* tangent_of(llvm::Instruction& primal, llvm::ArrayRef<llvm::Value*> tangents, const Library& library,
                        llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

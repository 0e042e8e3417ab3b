// Computes the tangent of an arithmetic instruction by the chain rule. `scale(tangent, partial)` is the product in
// which zero times anything is zero, so an infinite partial cannot turn a zero tangent into NaN.
//
//   y = a * b      =>     dy = scale(da, b) + scale(db, a)
//   y = sin(x)     =>     dy = scale(dx, cos(x))
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "model/library.hpp"

namespace ebb::compiler {

/// Returns the tangent of `primal`, given one tangent for each operand. Null stands for zero, also in the result.
llvm::Value* tangent_of(llvm::Instruction& primal, llvm::ArrayRef<llvm::Value*> tangents, const Library& library,
                        llvm::IRBuilderBase& builder);

}  // namespace ebb::compiler

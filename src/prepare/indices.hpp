// Computes the `int` indices of a loop in 64 bits, so that ScalarEvolution sees their addresses move in steps.
//
//   %k = add nsw i32 %row, %i           %k = add nsw i64 (sext %row), (sext %i)
//   %p = gep %u, (sext %k)       =>     %p = gep %u, %k
//
// This is exact, because signed overflow is undefined. It must come before LLVM's loop passes, which regroup the sum in
// `u[j * nx + i + 2]` and then no longer know that it cannot overflow.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

void widen_indices(llvm::Function& function);

}  // namespace ebb::compiler

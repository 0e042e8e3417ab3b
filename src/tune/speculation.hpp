// Takes the guards of products off the usual path.
//
//   %s = scale(%d, %a)                %s = %d * %a
//   %t = scale(%s, %b)        =>      %t = %s * %b
//   store %t, %p                      if (%t is NaN) %t = scale(scale(%d, %a), %b)
//                                     store %t, %p
//
// A guard matters only where the plain product is NaN, and linear code passes a NaN on to its results.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace ebb::compiler {

/// It runs before LLVM's vectorisers, where it leaves alone the loops that a branch would keep scalar, and again
/// after them. Returns whether anything changed.
bool speculate_products(llvm::Function& function, const llvm::LoopInfo* to_vectorise);

}  // namespace ebb::compiler

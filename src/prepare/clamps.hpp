// Keeps a clamp to an empty interval from depending on the number that it clamps.
//
//   max(low, min(x, high))     =>     the same value, with the derivative of `low` where all three are equal
//
// Two ties would each pass on half of the derivative of x, although the result is `low` for every x. A contact without
// a normal force clamps its friction in this way.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

void pin_empty_clamps(llvm::Function& function);

}  // namespace ebb::compiler

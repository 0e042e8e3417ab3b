// Keeps the slope at zero of a function that is written through the size and the sign of a number.
//
//   e = exp(-fabs(z));  y = z >= 0 ? 1 / (1 + e) : e / (1 + e)      =>      the same, and fabs has the slope 1 at 0
//
// Alone, fabs has the mean slope 0 at z = 0. Here the test has put that point on one side, so fabs must have the slope
// of the same side. The derivatives of every order are then those from that side, and so are right for a smooth
// function. A *sign* is any value that is constant on each side of zero and differs between them. If it has a third
// value at zero, as (z > 0) - (z < 0) has, a product with it takes its slope from the positive side.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

void follow_signs(llvm::Function& function);

}  // namespace ebb::compiler

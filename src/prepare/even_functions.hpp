// Keeps the derivatives of a function that is smooth although it is written through a root or an absolute value.
//
//   r = sqrt(s);  y = cos(r)     =>     y = cos(r), and where r is 0, the derivatives of 1 - s / 2 + s^2 / 24
//
// At r = 0 the chain rule multiplies a slope of zero by one that is infinite or does not exist. So for each such r,
// this pass follows the arithmetic that uses r as a power series in r. Where the linear term cancels whatever the other
// numbers are, the even terms give the derivatives. The cancellation is tested on sample values of those numbers.
// Kernels such as (1 + r) exp(-r) are the usual case.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// The plain square of such an r is left to `smooth_squares`, which runs afterwards. What only second derivatives
/// need is left out unless `has_higher_orders` is set.
void smooth_even_functions(llvm::Function& function, bool has_higher_orders);

}  // namespace ebb::compiler

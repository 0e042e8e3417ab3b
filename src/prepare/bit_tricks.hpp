// Gives a derivative to those integer operations on a floating-point number that have one.
//
// A number's sign and exponent are piecewise constant. So a result that keeps the whole significand
// is locally its source times a power of two, and one that keeps none of it is constant. That covers
// negation, absolute values, copysign, masks that select, frexp and ldexp.
//
//   %y = bitcast (and (bitcast %x), %mask)     =>     %y = masked(the same on constant(%x), %x, 1 or -1 or 0)
//   %n = (%x + 2^52) - 2^52                    =>     %n = constant(%x + 2^52) - 2^52, since it rounds
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// This must run before vectors are split into scalars.
void lift_bit_tricks(llvm::Function& function);

}  // namespace ebb::compiler

// *Lifts* the integers of a request in Clad's style, so that they have derivatives: each integer that depends on an
// input gets a real twin, which the same formula computes over the real numbers.
//
//   n = ebb_integer_input(exact, real)          n = exact
//   m = n * n                             =>    m = n * n;  m' = real * real
//   y = (double)m                               y = like((double)m, m')
//
// The twins pass through arithmetic, choices and calls of functions with bodies. A bitwise operation is taken to be
// constant. A real number that is converted to an integer keeps its derivative only if the request returns an integer.
// An integer that goes into memory, or into a function without a body, cannot be followed, so that input is not lifted.
#pragma once

#include "ir/refusal.hpp"
#include "prepare/prepare.hpp"

namespace ebb::compiler {

/// Lifts the integers of every function that calls `ebb_lift_integers`. No function may be finished yet, because LLVM
/// rewrites integer arithmetic in ways that do not hold for real numbers. Returns the refusals of required inputs.
std::vector<Refusal> lift_integers(Preparer& preparer, const Library& library);

}  // namespace ebb::compiler

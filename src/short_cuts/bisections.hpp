// Detects a bisection: a loop that narrows an interval by comparisons alone. Its result stands for a root or a minimum,
// but is a step function of the compared numbers, so its derivative would be wrong. Ebb makes it a run-time error.
//
//   middle = (low + high) / 2;  (f(middle) < target ? low : high) = middle;
//
// A loop matches if it has two *ends*: variables that one condition on an active number either keeps, or replaces with
// a mix of both. The loop is left alone if later code, such as a step of Newton's method, gives its result a
// derivative.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns whether it changed the function.
bool refuse_bisections(llvm::Function& function, const Flow& flow);

}  // namespace ebb::compiler

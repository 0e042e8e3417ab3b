// Keeps the derivative that a *short cut* would drop. A short cut skips work when a number has an exact value. That
// leaves the function's value right, but loses its derivative with respect to that number.
//
//   if (w != 0) y += w * a;      =>      t = y + w * a;  y = w != 0 ? t : (the old y, with the derivative of t)
//
// For each exact test of an active number:
//
// 1. Find its two arms, and the numbers in which they differ (arms.hpp).
// 2. Evaluate both arms with the tested numbers equal (judge.hpp, sampler.hpp). If they agree, the test guards a short
//    cut. The general arm then always runs and supplies the derivative, while the short cut still supplies the value
//    (rewrite.hpp).
// 3. If the general arm cannot be run, or is 0 / 0 and its limit has another slope, make the derivative a run-time
//    error at that value.
//    arm then always runs and supplies the derivative, while the short cut still supplies the value.
// 3. If that arm cannot be run, or is 0 / 0 and its limit has another slope, the derivative is an error at that value.
//
// Any other test is taken to be part of the function's definition, and its derivative is that of the arm taken. The
// same pass handles related patterns: see ties.hpp, running_products.hpp, nodes.hpp, bisections.hpp and iterations.hpp.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns the functions that it changed, which compute the same values as before.
llvm::SmallVector<llvm::Function*> open_short_cuts(const Flow& flow);

}  // namespace ebb::compiler

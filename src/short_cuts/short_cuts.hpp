// Keeps the derivative that a *short cut* would drop. A short cut skips work when a number has an exact value. That
// leaves the function's value right, but loses its derivative with respect to that number.
//
//   if (w != 0) y += w * a;      =>      t = y + w * a;  y = w != 0 ? t : (the old y, with the derivative of t)
//
// For each exact test of an active number (exact_tests.hpp):
//
// 1. Find the point that it tests (points.hpp), its two arms, and the numbers in which they differ (arms.hpp).
// 2. Evaluate both arms at that point (judge.hpp, sampler.hpp). If they agree, the test guards a short cut. The general
//    arm then always runs and supplies the derivative, while the short cut still supplies the value (rewrite.hpp).
// 3. If the general arm is 0 / 0 there, and its limit has a slope that the short cut lacks, compute that slope from the
//    arm's power series (slopes.hpp, expansion.hpp).
// 4. If the arms agree but neither can be done, make the derivative a run-time error at that point.
// 5. If the arms cannot be compared, let the derivative evaluate the general one beside the point (probes.hpp).
//
// Any other test is taken to be part of the function's definition, and its derivative is that of the arm taken. The
// same pass handles related patterns: see ties.hpp, directions.hpp, running_products.hpp, nodes.hpp, bisections.hpp and
// iterations.hpp.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns the functions that it changed, which compute the same values as before.
llvm::SmallVector<llvm::Function*> open_short_cuts(const Flow& flow);

}  // namespace ebb::compiler

// Handles loops that stop on a test of an active number, as iterative solvers do. The values of such a loop have
// converged when it stops, but their derivatives need not have.
#pragma once

#include "analysis/flow.hpp"
#include "ir/remarks.hpp"

namespace ebb::compiler {

/// Adds a run-time error for a first guess that has no derivative and passes the test of convergence at once. The guess
/// is a number or an array (solutions.hpp). Returns whether it changed the function.
bool refuse_lucky_guesses(llvm::Function& function, const Flow& flow);

/// Lists each such loop for `--explain`, with the remedy.
void explain_iterations(const Flow& flow, Remarks& remarks);

}  // namespace ebb::compiler

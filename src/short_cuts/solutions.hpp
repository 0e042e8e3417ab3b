// Finds the arrays that a loop solves for. Such a *solution* is an array that the loop reads and overwrites in every
// iteration, and that later code reads. Nothing before the loop gives it a derivative, so it has only that of the
// loop's steps.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns the loop's stores to its solutions. A solution is left out if it goes through `ebb::constant`, as it does in
/// `ebb::root`.
llvm::SmallVector<const llvm::StoreInst*> stores_to_solutions(const llvm::Loop& loop, ControlFlow& control,
                                                              const Flow& flow);

/// Whether the loop divides by numbers that it writes itself, or calls a solver. One such step from the solution may be
/// Newton's, which gives the right derivative.
bool may_take_newtons_step(const llvm::Loop& loop, const Flow& flow);

}  // namespace ebb::compiler

// Moves the loads that do not change in a loop of the thunk out of that loop, before the thunk is linearised.
//
//   for j: next[j] += rows.back()[i] * w[j]     =>     b = rows.back()[i];  for j: next[j] += b * w[j]
//
// LLVM cannot tell that two vectors have different buffers, but the points-to analysis can. The tape then holds such a
// value once, and its adjoint is summed in a register.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// The facts of `flow` stay true, since they do not depend on the order of instructions. No load moves past an opaque
/// call, so those of the activity analysis do too.
void hoist_invariant_loads(const Flow& flow);

}  // namespace ebb::compiler

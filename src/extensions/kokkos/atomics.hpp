// Prepares the atomics that Kokkos 4 and 5 build from compare-and-exchange, in their library desul:
//
//   %old = load i64, %address       The type says that this is an integer, though it may be a number.
//   %new = apply(%old, %amount)
//   cmpxchg %address, %old, %new    If this fails, the loop tries again.
//
// The load becomes untyped, so that it carries a derivative, and atomic, so that the reverse sweep keeps its order.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Rewrites the callee if it is such a loop.
void open_exchange_loop(llvm::CallBase& call);

/// Returns whether this is the load of such a loop, which updates an active number while other threads may do so too.
/// If another thread changed only the derivative, as a factor of 1 can, the exchange would succeed and lose that
/// change.
bool may_lose_update(const llvm::Instruction& instruction, const Flow& flow);

}  // namespace ebb::compiler

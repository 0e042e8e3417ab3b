// Whether the iterations of a reverse loop may run in any order. Forwards is the one that vectorises best.
#pragma once

#include "tune/loop_accesses.hpp"

namespace ebb::compiler {

/// The accesses that must touch no byte in common, each over the whole loop.
using Conditions = llvm::SmallVector<std::pair<const LoopAccess*, const LoopAccess*>>;

/// Nothing if the order matters, or if that cannot be ruled out cheaply.
std::optional<Conditions> conditions_for_any_order(llvm::ArrayRef<LoopAccess> accesses,
                                                   llvm::ScalarEvolution& evolution);

/// Tests them before the loop. Returns null if that is not possible.
llvm::Value* test_conditions(const Conditions& conditions, const llvm::Loop& loop, ControlFlow& flow);

}  // namespace ebb::compiler

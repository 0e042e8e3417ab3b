// Refuses a derivative that is called by the threads of a team and synchronises them. Each thread would have its own
// shadows and its own reverse sweep, so the numbers that pass between the threads would lose their derivatives.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Marks a call if it makes the threads of an OpenMP team wait for each other. A Serial team has only one thread.
void mark_rendezvous(llvm::CallBase& call, llvm::StringRef callee);

/// Returns the marked calls of a function that makes no team itself.
llvm::SmallVector<const llvm::Instruction*> rendezvous_of_outer_team(const Flow& flow);

}  // namespace ebb::compiler

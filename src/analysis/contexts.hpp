// Finds the calls that would gain from a copy of their callee.
//
// The points-to analysis has one set of facts for all the callers of a function that is not inlined. If one caller
// passes active numbers and another passes constants, both seem to get an active result. A *context* is a set of calls
// of one function that have the same active arguments. A copy of the callee for each context keeps their facts apart.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

struct CallingContext {
  llvm::SmallVector<llvm::CallBase*> calls;  ///< These calls have the same callee and the same active arguments.
  llvm::SmallVector<llvm::Function*> cycle;  ///< The callee, and the functions through which it calls itself.
};

/// Returns all but one context of each function that has several. The remaining context keeps the original.
std::vector<CallingContext> find_mixed_contexts(const Flow& flow);

}  // namespace ebb::compiler

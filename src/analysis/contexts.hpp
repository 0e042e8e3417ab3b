// Finds the calls that would gain from a copy of their callee.
//
// The points-to analysis has one set of facts for all the callers of a function that is not inlined. If one caller
// passes active numbers and another passes constants, both seem to get an active result. A *context* is a set of calls
// of one function that have the same active arguments. A copy of the callee for each context keeps their facts apart.
//
// The offsets of a pointer form one arithmetic progression. So a function that is given the members at 0, 8 and 24
// seems to be given that at 16 too, which may have another type. There a context is a set of calls that pass the same
// members.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

struct CallingContext {
  llvm::SmallVector<llvm::CallBase*> calls;  ///< These calls have the same callee and the same context.
  llvm::SmallVector<llvm::Function*> cycle;  ///< The callee, and the functions through which it calls itself.
};

/// Returns all but one context of each function that has several. The remaining context keeps the original.
std::vector<CallingContext> find_mixed_contexts(const Flow& flow);

/// Does the same for the functions that seem to be given members which no caller passes.
std::vector<CallingContext> find_mixed_members(const Flow& flow);

}  // namespace ebb::compiler

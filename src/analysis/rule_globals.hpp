// Refuses a rule whose function passes a derivative through a global variable. A rule gives derivatives only to the
// arguments and the result, so that derivative would be lost.
#pragma once

#include "analysis/activity.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Returns the user's function that a call with a rule stands for, if its body names a global variable, and otherwise
/// null. The body must be simplified before its accesses can be told apart.
llvm::Function* ruled_body(const llvm::CallBase& call, const Flow& flow);

void check_rule_globals(const Activity& activity, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

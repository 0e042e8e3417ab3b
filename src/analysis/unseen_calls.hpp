// Refuses the calls through which a derivative would leave the code that Ebb can see.
#pragma once

#include "analysis/flow.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

bool may_return_number(const llvm::CallBase& call);
bool may_write(const llvm::CallBase& call, const llvm::Use& argument, const Flow& flow);

/// Handing a number to a logger or printing it is fine, as long as it has no way to come back.
void check_unseen_calls(const Flow& flow, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

// What a call does whose derivative is exported or given by a rule. Only its interface tells.
//
// It may read all that its arguments lead to, and write what is not constant. An exported derivative
// may also touch globals, which opens all shared memory; a rule may not.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns whether a derivative may pass through the call.
bool transfer_foreign_call(const llvm::CallBase& call, const Flow& flow, Memory& memory);

/// The adaptor of the rule that an adapted call follows in the flow's mode, or null.
llvm::Function* rule_of(const llvm::CallBase& call, const Flow& flow);

/// What the active numbers that an argument of an adapted call leads to depend on.
Groups origins_behind(const llvm::CallBase& call, std::size_t index, const Flow& flow);

}  // namespace ebb::compiler

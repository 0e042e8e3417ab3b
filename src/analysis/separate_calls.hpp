// Models a *separately differentiated* call for the points-to analysis. The derivative of such a call is exported by
// another file or is given by a rule, so only the callee's interface is known.
//
// The call may read all that its arguments lead to, and write whatever is not constant there. An exported derivative
// may also touch globals, which opens all shared memory to derivatives. A rule may not touch globals.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns whether a derivative may pass through the call.
bool transfer_separate_call(const llvm::CallBase& call, const Flow& flow, Memory& memory);

/// Returns the adaptor of the rule that the call follows in the request's mode, or null.
llvm::Function* rule_of(const llvm::CallBase& call, const Flow& flow);

/// Returns the origins of the active numbers that an argument of the call leads to.
Origins origins_behind(const llvm::CallBase& call, std::size_t index, const Flow& flow);

}  // namespace ebb::compiler

// Implements `call_displaced` of detail/maths/formulas.hpp. Each active number that the call reads loses its
// derivative, and moves by a given amount.
//
//   %p = load double, ptr %parameter      =>      %p + amount * (%p == 0 ? 1 : %p), with no derivative
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns whether it changed the function. The first changes inline its callees, so that it has loads of its own.
bool displace_loads(llvm::Function& function, const Flow& flow);

}  // namespace ebb::compiler

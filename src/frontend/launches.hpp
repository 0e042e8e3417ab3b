// Gives a rule to each CUDA kernel that a differentiated host function may launch.
//
// Host and device are compiled separately, so neither can ask the other what is active. Both see the same syntax tree,
// so both take every kernel that is reachable in that tree from a request or a marked function.
#pragma once

#include "frontend/rules.hpp"

namespace ebb::compiler {

/// A kernel that already has a rule of the user's keeps that rule.
void bind_launches(Resolver& resolver, clang::Sema& sema, Rules& rules);

}  // namespace ebb::compiler

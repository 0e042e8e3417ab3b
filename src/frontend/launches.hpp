// Gives a rule to each kernel that a differentiated host function may launch.
//
// Host and device are compiled apart, so neither can ask the other what is active. Both see the same syntax tree, and
// take every launch that it leads to.
#pragma once

#include "frontend/rules.hpp"

namespace ebb::compiler {

/// A kernel that has a rule of the user's keeps it.
void bind_launches(Resolver& resolver, clang::Sema& sema, Rules& rules);

}  // namespace ebb::compiler

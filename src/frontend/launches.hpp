// Gives a rule to each CUDA kernel that a differentiated host function may launch.
//
// Host and device are compiled separately, so neither can ask the other what is active. Both see the same syntax tree,
// so both take every kernel that is reachable in that tree from a request or a marked function.
//
// The stand-ins in ebb::detail::launching_stand_ins launch kernels in place of a library's. Both compilations bind them
// to the functions that are reachable in the same way, and then take the stand-ins' kernels instead of the library's.
#pragma once

#include "frontend/stand_ins.hpp"

namespace ebb::compiler {

/// A kernel that already has a rule of the user's keeps that rule.
void bind_launches(Resolver& resolver, clang::Sema& sema, Rules& rules, StandIns& stand_ins);

}  // namespace ebb::compiler

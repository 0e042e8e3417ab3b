// Turns a derivative into ordinary code, which can be differentiated again.
//
//   %p = locate(%present, %shadow, %primal)     =>     %p = %present ? %shadow : nested_slot(%arena, %primal)
//   call @copy_shadows(@pattern, ...)           =>     a typed loop, or a memmove, for each run of the pattern
//   %frame = call @allocate(%arena, %bytes)     =>     the same, as an allocation that the analysis knows
//
// The operations are lowered, each support function is replaced with its plain C++ stand-in if it has one
// (detail/generated/nested.hpp), and those calls are inlined. The outer derivative then needs no second-order rules.
// Only `scale` remains an operation. Nothing is tuned, because that is left to the outermost derivative.
#pragma once

#include "prepare/prepare.hpp"

namespace ebb::compiler {

/// `has_teams` says that several threads may run the function at once.
void make_ordinary(llvm::Function& function, bool has_teams, const Library& library, Preparer& preparer);

}  // namespace ebb::compiler

// Turns a derivative into ordinary code, which can be differentiated again.
//
//   %p = locate(%present, %shadow, %primal)     =>     %p = %present ? %shadow : unseen::slot(%arena, %primal)
//   call @copy_shadows(@pattern, ...)           =>     a typed loop, or a memmove, for each run of the pattern
//   %frame = call @allocate(%arena, %bytes)     =>     the same, as an allocation that the analysis knows
//
// Only `scale` stays an operation. Nothing is tuned: that is left to the outermost derivative.
#pragma once

#include "prepare/prepare.hpp"

namespace ebb::compiler {

void make_ordinary(llvm::Function& function, const Library& library, Preparer& preparer);

}  // namespace ebb::compiler

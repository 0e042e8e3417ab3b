// Rewrites a function's IR in place, to remove what a person would not have written. It alternates a few of LLVM's
// passes with rewrites of its own and those of counters.hpp.
//
//   invoke @f() unwind %frees     =>     call @f()
//   call @llvm.assume(%c)         =>     nothing
#pragma once

#include "emit/unit.hpp"

namespace ebb::compiler {

/// Removes landing pads, hints to the optimiser and the checks of the memory limit.
void drop_machinery(llvm::Function& function, Unit& unit);

void simplify_for_reading(llvm::Function& function, const Unit& unit);

}  // namespace ebb::compiler

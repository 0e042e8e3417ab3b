// Takes out of generated code what a reader would not have written.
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

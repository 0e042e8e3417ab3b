// Reverse mode: transposes the linear part of each linearised function.
//
//   @f.forward(%a, %d_a):            @f.primal(%a):                      @f.propagate(%frame, %d_y):
//     %y = sin(%a)                     %y = sin(%a)                        %c = read_slot(%frame, c)
//     %d_y = scale(%d_a, cos(%a))  =>  write_slot(%frame, c, cos(%a))      return scale(%d_y, %c)
//     return %y, %d_y                  return %y, %frame
#pragma once

#include "reverse/halves.hpp"

namespace ebb::compiler {

/// Returns all the new functions, the thunk's halves first. The linear functions are left empty.
std::vector<llvm::Function*> transpose(const Linearization& linearization, const Activity& activity);

}  // namespace ebb::compiler

// Reverse mode takes the linear functions of forward/linearize.hpp, and transposes their linear part.
//
//   @f.forward(%a, %d_a):            @f.primal(%a):                      @f.propagate(%frame, %d_y):
//     %y = sin(%a)                     %y = sin(%a)                        %c = read_slot(%frame, c)
//     %d_y = scale(%d_a, cos(%a))  =>  write_slot(%frame, c, cos(%a))      return scale(%d_y, %c)
//     return %y, %d_y                  return %y, %frame
//
// The tangents are a linear map of the inputs' tangents, built from a few operations. Applying the transposes of those
// operations in the opposite order gives the transpose of the map, which takes the results' adjoints to the inputs'
// adjoints. Each function is split into a primal and a propagate (halves.hpp), and then goes through these steps:
//
// 1. Find the linear instructions, and erase the useless ones (linear_code.hpp).
// 2. Apply the rewrites that shrink the tape (extremes.hpp, sums.hpp, fused_regions.hpp, reloads.hpp,
//    time_nests.hpp, detours.hpp).
// 3. Find the way back through the control flow, and the primal values that it needs (route.hpp).
// 4. Choose the loops that may be checkpointed (loop_choice.hpp), and lay out the tape (storage/tape.hpp).
// 5. Build the reverse sweep (sweep.hpp) from the transposes (transpose.hpp).
// 6. Connect the sweep, and erase the linear instructions from the primal.
#pragma once

#include "reverse/halves.hpp"
#include "reverse/time_loop.hpp"

namespace ebb::compiler {

struct Reversed {
  std::vector<llvm::Function*> functions;  ///< All the new functions, with the thunk's halves first.
  AllHalves halves;
  std::vector<TimeLoop> time_loops;
};

/// Reverses all the linear functions. Their bodies move into the primals, so they are left empty.
Reversed transpose(const Linearization& linearization, const Activity& activity, const Threads& threads);

}  // namespace ebb::compiler

// Adds checkpointing to the time loops of a gradient (reverse/time_loop.hpp). Such a loop tapes as usual until the
// runtime says that the tape would be too large, and then continues without one.
//
//   loop: %u = phi ...                  loop: %u = phi ...
//         %record = next_record()  =>         if (!goes_on_taping()) { hand_over(@advance, @record, %u); goto exit }
//                                             %record = next_step()
//
// For each loop, the steps are:
//
// 1. Copy the loop into two functions (outline.hpp): `advance` runs steps without a tape, and `record` tapes them.
// 2. Instrument both, so that steps can be replayed from a snapshot (effects.hpp).
// 3. Add the test that hands the remaining steps over to the runtime.
//
// The reverse sweep does not change. When it runs out of records, the runtime replays some steps to make more. A replay
// computes the same values as the first run, so its records are those that the loop would have written.
#pragma once

#include "checkpoint/effects.hpp"
#include "reverse/time_loop.hpp"

namespace ebb::compiler {

/// Returns the new functions. The loops are in the thunk, which comes first in `all` and has been reversed.
std::vector<llvm::Function*> add_checkpoints(llvm::ArrayRef<TimeLoop> loops, const AllHalves& all,
                                             const Library& library);

}  // namespace ebb::compiler

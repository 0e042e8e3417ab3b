// Lets a loop of a gradient go on without a tape, once the runtime says that the tape would be too large.
//
//   loop: %u = phi ...                  loop: %u = phi ...
//         %record = next_record()  =>         if (!goes_on_taping()) { hand_over(@advance, @record, %u); goto exit }
//                                             %record = next_step()
//
// The reverse sweep does not change: when it runs out of records, the runtime makes more.
#pragma once

#include "checkpoint/effects.hpp"

namespace ebb::compiler {

struct TimeLoop {
  llvm::CallInst* record;  ///< The call of next_record, in the header.
  llvm::PHINode* counter;
  llvm::Value* last;  ///< Null if it is not known.
  llvm::Constant* description;
  Replay replay;
};

/// The loops are in the first of `all`, which has been reversed. Returns the new functions.
std::vector<llvm::Function*> add_checkpoints(llvm::ArrayRef<TimeLoop> loops, const AllHalves& all,
                                             const Library& library);

}  // namespace ebb::compiler

// A *time loop* is an outermost loop of a scope (storage/scope.hpp) that steps some state forward. The checkpoint stage
// lets such a loop continue without a tape (checkpoint/time_loops.hpp).
#pragma once

#include "analysis/replay.hpp"

namespace ebb::compiler {

/// With fewer steps, snapshots save too little to pay for two more copies of the loop's code.
inline constexpr unsigned fewest_steps = 8;

struct TimeLoop {
  llvm::CallInst* record;  ///< The call of next_record, in the header.
  llvm::PHINode* counter;
  llvm::Value* last;  ///< The counter's last value, or null if it is not known before the loop.
  llvm::Constant* description;
  Replay replay;
};

}  // namespace ebb::compiler

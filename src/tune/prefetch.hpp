// Prefetches the tape in loops. This pass runs after LLVM's vectorisers, because a prefetch would stop them.
//
// The frames of a loop's successive runs are adjacent, but each has one short array for each value, and the reverse
// sweep takes the frames backwards. The processor does not predict that pattern. So stores prefetch at a fixed distance
// ahead, and loads at the same distance behind.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace ebb::compiler {

/// The prefix of a tape slot's name in type-based alias metadata, if the slot may leave the cache before it is read.
inline constexpr llvm::StringLiteral lasting_slot = "ebb.slot";

/// Returns whether anything changed.
bool prefetch_tape(llvm::Function& function, const llvm::LoopInfo& loops);

}  // namespace ebb::compiler

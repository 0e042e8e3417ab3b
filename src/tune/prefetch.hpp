// Prefetches the tape. It runs after LLVM's vectorisers, which a prefetch would stop.
//
// The frames of a loop's successive runs are neighbours, but within each there is one short array for each
// value, and the reverse sweep takes the frames backwards. The processor does not predict that.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace ebb::compiler {

/// In type-based alias metadata, how the name of a slot starts if it may leave the cache before it is read.
inline constexpr llvm::StringLiteral lasting_slot = "ebb.slot";

/// Returns whether anything changed.
bool prefetch_tape(llvm::Function& function, const llvm::LoopInfo& loops);

}  // namespace ebb::compiler

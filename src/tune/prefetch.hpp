// Prefetches the tape in vector loops. It runs after LLVM's vectorisers, which a prefetch would stop.
//
// The frames of a loop's successive runs are neighbours, but within each there is one short array for each
// value, and the reverse sweep takes the frames backwards. The processor does not predict that.
#pragma once

#include <llvm/IR/Function.h>

namespace ebb::compiler {

/// The root of the tape's type-based alias metadata.
inline constexpr llvm::StringLiteral tape_types = "Ebb tape";

/// Returns whether anything changed.
bool prefetch_tape(llvm::Function& function);

}  // namespace ebb::compiler

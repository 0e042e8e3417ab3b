// The runtime drops a tape that grows far past the memory limit. The function must then still run to its end, so that
// it frees its memory and releases its locks as usual.
//
// The forward sweep only writes the tape, and needs no change. A reverse sweep in the middle of the function, such as
// that of a sum's term, must not read a dropped tape, and must not throw past the function's cleanups:
//
//   forward(i)           forward(i)
//   reverse(i)     =>    if (has_tape()) try { reverse(i) } catch (...) { hold_exception() }
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Makes the branch at the end of `block` go to `rest` if there is no tape.
void skip_without_tape(llvm::BasicBlock& block, llvm::BasicBlock& rest, llvm::Value& arena, const Library& library);

/// Catches each exception in a term's reverse sweep, hands it to the arena, and continues at the sweep's `exit`, which
/// has no terminator yet.
void hold_exceptions(llvm::BasicBlock& entry, llvm::BasicBlock& exit, llvm::Value& arena, const Flow& flow);

}  // namespace ebb::compiler

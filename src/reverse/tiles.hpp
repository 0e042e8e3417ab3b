// Lets a kernel's reverse sweep fill a tile of shared memory again, so that the loops that read the tile need no tape.
//
//   for start:                                    for start, backwards:
//     tile[t] = x[start + t];  barrier      =>      tile[t] = x[start + t];  barrier
//     for k: ... = load tile[k]                     for k: load tile[k] again
//     barrier                                       barrier
//
// A *tile* is a shared array whose only writes are stores that every iteration of one loop makes, each to an address
// that is fixed for the thread, with no barrier between them. A kernel's body counts as a loop with one iteration. Each
// iteration writes the same entries, and the other entries are undefined. So repeating an iteration's stores restores
// all that it could read after the barrier that follows them. That holds under `split` too, where the reverse sweep
// starts with new shared memory.
#pragma once

#include "reverse/knowledge.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// Adds the stores that the reverse sweep repeats, and notes the loads that it may then repeat.
void refill_tiles(ControlFlow& flow, LinearSet& linear, const LinearFunction& function, llvm::Value& arena,
                  Knowledge& knowledge);

}  // namespace ebb::compiler

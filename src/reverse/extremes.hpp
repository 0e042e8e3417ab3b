// Takes the derivative of a running maximum or minimum out of its loop, which then needs no tape.
//
//   loop: %d_top = phi [%d_first], [%d_next]               loop: %best = phi [none], [%where]
//         %d_next = %wins ? load %p.shadow : %d_top   =>         %where = %wins ? %p.shadow : %best
//                                                          exit: %d_next = %where == none ? %d_first : load %where
//
// Only the last winner's tangent reaches the result. So the loop tracks that winner's address, and a single load after
// the loop replaces the load in each iteration. This is sound if the loop has no other linear instruction, because
// nothing then writes the shadow between the load's old place and its new one.
#pragma once

#include "ir/control_flow.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// Rewrites each such innermost loop. The caller must run `erase_useless` to remove the tangents left in the loop.
void sink_extremes(ControlFlow& flow, LinearSet& linear, llvm::Value& arena);

}  // namespace ebb::compiler

// Takes the derivative of a running maximum or minimum out of its loop, which then needs no tape.
//
//   loop: %d_top = phi [%d_first], [%d_next]               loop: %best = phi [none], [%where]
//         %d_next = %wins ? load %p.shadow : %d_top   =>         %where = %wins ? %p.shadow : %best
//                                                          exit: %d_next = %where == none ? %d_first : load %where
#pragma once

#include "core/control_flow.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// What it leaves behind in the loop is useless.
void sink_extremes(ControlFlow& flow, LinearSet& linear, llvm::Value& arena);

}  // namespace ebb::compiler

// Gives the rare paths of a loop their own frames on the tape. A record has room for all that any path stores, so the
// path on which `push_back` moves a vector would otherwise cost bytes in every iteration.
//
//   if (end == capacity) { grow }     =>     if (end == capacity) do { grow } while (false)
//
// A *detour* is conditional code in a loop that both allocates and frees. As a loop of one iteration it gets a frame
// only when it runs. LLVM removes that loop again.
#pragma once

#include "forward/linearize.hpp"
#include "ir/control_flow.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// Leaves out the code that lies directly in a `separated` loop (sums.hpp), whose values stay in registers. Returns
/// whether there were any detours, in which case `flow` is out of date.
bool enclose_detours(ControlFlow& flow, const LinearSet& linear, llvm::ArrayRef<llvm::Loop*> separated,
                     const LinearFunction& function, const Library& library);

}  // namespace ebb::compiler

// Makes a derivative check that each address of outside memory has only one shadow. The analysis assumes that the
// arguments, globals and captures do not overlap. So the derivative *announces* to the runtime each range of addresses
// that a listed access touches (analysis/outside_accesses.hpp), with the distance from that range to its shadow.
//
//   for i in 0..n:                    touch(out, out + n, distance of out's shadow, write)
//     out[i] = in[index[i]]     =>    for i in 0..n: ...; low = min(low, &in[index[i]]); high = max(high, ...)
//                                     touch(low, high + 1, distance of in's shadow, read)
//
// Announcing every access as it happens would be slow, so the announcements are combined:
//
// 1. Neighbouring accesses in one block are merged.
// 2. ScalarEvolution lifts each access out of the loops in which its address has a constant step.
// 3. In further loops that keep its base pointer, the access only updates its *hull*: its lowest and highest address.
// 4. If every announcement is then outside the thunk's loops, the thunk compares the hulls itself, and calls the
//    runtime only if two of them overlap.
//
// Moving an announcement never hides a load that follows a store: stores move earlier and loads later, except that a
// store may move to the end of a loop from which every announcement moves too.
#pragma once

#include "analysis/outside_accesses.hpp"
#include "forward/linearize.hpp"
#include "forward/shadow_memory.hpp"

namespace ebb::compiler {

/// Maps a value of the original function to its copy and to its shadow in the linear function.
struct Counterparts {
  llvm::function_ref<llvm::Value*(const llvm::Value&)> primal;
  llvm::function_ref<Shadow(const llvm::Value&)> shadow;
};

void check_overlaps(LinearFunction& linear, const OutsideAccesses& accesses, const Activity& activity,
                    const Counterparts& counterparts);

}  // namespace ebb::compiler

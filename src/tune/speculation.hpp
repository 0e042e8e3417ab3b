// Moves the guards of products (guards.hpp) off the usual path.
//
//   %s = scale(%d, %a)                %s = %d * %a
//   %t = scale(%s, %b)        =>      %t = %s * %b
//   store %t, %p                      if (%t is NaN) %t = scale(scale(%d, %a), %b)
//                                     store %t, %p
//
// A guard matters only where the plain product is NaN, and linear code passes a NaN on to its results. So a few tests
// of those results can stand for all the guards. For each block, the steps are:
//
// 1. Remove the guards. The products, and the values computed from them, are now *doubtful*.
// 2. Sort the instructions into *phases*, so that nothing acts on a doubtful value before its phase has ended.
// 3. At the end of each phase, test for NaN, and if one is found compute the doubtful values again with guards. A phase
//    in which the test would cost more than the guards gets its guards back instead.
#pragma once

#include "ir/control_flow.hpp"

namespace ebb::compiler {

/// Returns the blocks of the loops that may vectorise. They must wait for LLVM's vectorisers, because a branch would
/// keep them scalar.
BlockSet blocks_to_vectorise(const llvm::LoopInfo& loops, llvm::ScalarEvolution& evolution);

/// Treats all blocks but the `later` ones, and returns whether anything changed.
bool speculate_products(llvm::Function& function, const BlockSet& later);

}  // namespace ebb::compiler

// Takes the atomic sums out of a reverse loop in which a group of threads adds to the same entries of a tile's adjoint.
// The threads and the iterations exchange their roles, so that a scatter becomes a *gather*:
//
//   for k: add_shared(d_tile[k], f(own, k))      =>      records[thread] = own;  barrier
//   barrier                                              k = the thread's place in its group
//                                                        for each member m: sum += f(records[m], k)
//                                                        add_shared(d_tile[k], sum);  barrier
//
// If a group is smaller than the loop, each member takes several iterations. If it is larger, several members divide
// the terms of one iteration. The last sum stays atomic, so the result is right for any shape of block. tile_loops.hpp
// says which sums qualify.
#pragma once

#include "extensions/cuda/shared_memory.hpp"
#include "extensions/cuda/tile_loops.hpp"
#include "ir/remarks.hpp"

namespace ebb::compiler {

/// `widest` is the largest blockDim.x of a launch. This leaves new variables in the function, which must be promoted
/// afterwards.
void gather_sums(llvm::Function& reverse, Remarks* remarks, Axes read, std::uint64_t widest, bool is_tape_on_stack,
                 SharedMemory& shared, const Library& library);

}  // namespace ebb::compiler

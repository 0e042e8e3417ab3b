// Makes each call of a parallel region, or of one of its derivatives, fork a team.
//
//   {%y, %frame} = call @region.primal(%x, %arena)     =>     store {%x, %arena}, %pack
//                                                             %frame = call @fork_primal(%arena, {@share, %pack, %y})
//
// `share` is one thread's call, with that thread's arena and frame. The numbers that the threads return are added up.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Rewrites the calls in the whole module, since functions without derivatives have been normalised too.
void fork_regions(llvm::Module& module, const Library& library);

}  // namespace ebb::compiler

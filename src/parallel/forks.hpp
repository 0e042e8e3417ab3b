// Makes each call of a parallel region, or of one of its derivatives, fork a team.
//
//   {%y, %frame} = call @region.primal(%x, %arena)     =>     store {%x, %arena}, %pack
//                                                             %frame = call @fork_primal(%arena, {@share, %pack, %y})
//
// `share` is one thread's call, with that thread's arena and frame. The numbers that the threads return are added up.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

/// In the whole module, since functions without derivatives have been prepared too.
void lower_regions(llvm::Module& module, const Library& library);

/// A derivative of a region is one too. `half` is for `half_attribute`.
void inherit_region(const llvm::Function& model, llvm::Function& derivative, llvm::StringRef half = "");

}  // namespace ebb::compiler

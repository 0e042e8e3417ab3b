// Makes a region return its share of each sum, so that the sum is a value like any other.
//
//   call @region(%total)                          %share = call @region()        the threads' results are added up
//     critical: *%total += %partial        =>     *%total += %share
//
// The threads then need not synchronise, and the sum's seed can be traced to the region.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ebb::compiler {

/// Rewrites each region that `caller` calls, and returns whether any has changed. `simplify` must promote a function's
/// variables to registers.
bool return_sums(llvm::Function& caller, llvm::function_ref<void(llvm::Function&)> simplify);

}  // namespace ebb::compiler

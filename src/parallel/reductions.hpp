// Makes a region return its share of each sum, so that the sum is a value like any other.
//
//   call @region(%total)                          %share = call @region()        the threads' results are added up
//     critical: *%total += %partial        =>     *%total += %share
//
// The threads then need not meet, and the sum's seed can be traced to the region.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ebb::compiler {

/// For each region that the function calls. `simplify` promotes variables. Returns whether any has changed.
bool return_sums(llvm::Function& caller, llvm::function_ref<void(llvm::Function&)> simplify);

/// Whether it opens or closes the critical section that stands for a reduction.
bool is_reduction_lock(const llvm::Instruction& instruction);

}  // namespace ebb::compiler

// Prints what each analysis has found, as notes beside the prepared instructions. ebb-opt and `dump=` use it.
//
//   #3 external, argument x, 8 bytes                        an object, with its cells on the lines below
//     at 0 + 8k: declared double
//   %p = load ptr, ptr %argument    ; 0: pointer to #3 at 0
#pragma once

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// Returns the names of the analyses that can be printed.
llvm::SmallVector<llvm::StringRef> printable_analyses();

void print_analysis(llvm::StringRef name, const Activity& activity, llvm::raw_ostream& stream);

}  // namespace ebb::compiler

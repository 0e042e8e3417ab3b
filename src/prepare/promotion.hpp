// Turns a call through a pointer into direct calls of the functions that the analysis found for it.
//
//   call %f(%x)     =>     %f == @a ? call @a(%x) : %f == @b ? call @b(%x) : call %f(%x)
//
// The indirect call stays, since another request may bring other targets. Its attribute lists the targets so far.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ebb::compiler {

/// Returns the direct call.
llvm::CallBase& promote(llvm::CallBase& call, llvm::Function& target);

}  // namespace ebb::compiler

// Finds the calls that may wait for a thread which the derivative did not start.
//
// Such a thread is opaque code, and may hand back what it has made of an active number. It can signal only an object
// whose address it knows. That is any object that exists before the call, and any of the function's own once the
// function has given out an address.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

llvm::DenseSet<const llvm::CallBase*> waits_for_outside(llvm::ArrayRef<const llvm::CallBase*> calls, const Flow& flow);

}  // namespace ebb::compiler

// Lets a derivative run wherever its plain function does: in a deep recursion, and with floating-point traps enabled. A
// guard starts a function with a test, and usually with a *detour* that calls the function again through the runtime:
//
//   f(%x)     =>     if (test()) return runner(f, %x);   // which changes the environment, so that the test fails
//
// The guards are added after lowering, so no other stage needs to know of them.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Makes each recursion among these functions and their callees move to a fresh stack when it gets deep. A derivative
/// needs more stack than its function, because its frames are larger and its tail calls do not become jumps.
void guard_stack(llvm::ArrayRef<llvm::Function*> generated, const Library& library);

/// Turns floating-point traps off while `entry` runs. A partial derivative may be infinite where nothing uses it, as
/// that of `x > 0 ? sqrt(x) : 0` is at zero. No guard is added if the prepared `thunk` can have no such partial.
void guard_traps(llvm::Function& entry, const llvm::Function& thunk, const Library& library);

}  // namespace ebb::compiler

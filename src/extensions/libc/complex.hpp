// Gives the C library's complex functions their derivatives.
//
//   %w = call @cexp(%z)     =>     %w = call @cexp(constant(%z));  dw = f'(z) dz, written with `carry`
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ebb::compiler {

/// Returns whether the call was to a complex function, and has been replaced.
bool expand_complex(llvm::CallBase& call);

}  // namespace ebb::compiler

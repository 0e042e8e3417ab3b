// Writes the processor's vector instructions as plain arithmetic on lanes.
//
//   %m = call @llvm.x86.sse2.min.pd(%a, %b)      =>     %m = %a < %b ? %a : %b
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ebb::compiler {

/// Replaces an x86 intrinsic, or one instruction of assembly that does the same, and returns whether it has.
bool expand_simd(llvm::CallBase& call);

}  // namespace ebb::compiler

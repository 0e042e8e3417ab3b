// Writes the processor's vector instructions, and Eigen's kernels, as plain arithmetic on lanes.
//
//   %m = call @llvm.x86.sse2.min.pd(%a, %b)      =>     %m = %a < %b ? %a : %b
//   %y = call @Eigen::internal::pexp(%x)         =>     %y = <exp(%x[0]), exp(%x[1])>
//
// A kernel approximates a function piece by piece, and the derivative of that is wrong where pieces meet.
#pragma once

#include <llvm/IR/InstrTypes.h>

namespace ebb::compiler {

// Each returns whether the call has been replaced.

/// An x86 intrinsic, or one instruction of assembly that does the same.
bool expand_simd(llvm::CallBase& call);

bool expand_eigen_kernel(llvm::CallBase& call);

}  // namespace ebb::compiler

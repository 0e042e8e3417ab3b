// Rewrites Eigen's vector maths kernels as a scalar function of each SIMD lane.
//
//   %y = call @Eigen::internal::pexp(%x)     =>     %y = <exp(%x[0]), exp(%x[1])>
//
// A kernel approximates its function piece by piece, and the approximation's derivative is wrong where pieces meet.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Returns whether the call has been replaced.
bool expand_eigen_kernel(llvm::CallBase& call);

}  // namespace ebb::compiler

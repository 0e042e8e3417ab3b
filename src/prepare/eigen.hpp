// Writes Eigen's matrix product as the loops of detail/products.hpp, and its vector kernels as functions of each lane.
//
//   call @general_matrix_matrix_product::run(...)     =>     call @add_by_columns_of_double(...)
//   %y = call @Eigen::internal::pexp(%x)              =>     %y = <exp(%x[0]), exp(%x[1])>
//
// A kernel approximates a function piece by piece, and the derivative of that is wrong where pieces meet.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

// Each returns whether the call has been replaced.

bool expand_eigen_product(llvm::CallBase& call, const Library& library);
bool expand_eigen_kernel(llvm::CallBase& call);

}  // namespace ebb::compiler

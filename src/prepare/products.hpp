// Replaces Eigen's product of two real matrices with the loops of detail/products.hpp.
#pragma once

#include "core/library.hpp"

namespace ebb::compiler {

/// Returns whether the call was that product, and has been replaced.
bool expand_eigen_product(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler

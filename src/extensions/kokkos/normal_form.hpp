// Rewrites Kokkos's allocations, copies and atomics. The rest of Kokkos is differentiated through its headers.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Rewrites one call, and returns whether the call needs no further normalisation.
bool expand_kokkos(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler

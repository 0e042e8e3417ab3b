// Rewrites the calls of Kokkos that run on a CUDA device. The stand-ins in include/ebb/detail/kokkos do the rest.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Returns whether it has replaced the call.
bool expand_kokkos_on_device(llvm::CallBase& call);

}  // namespace ebb::compiler

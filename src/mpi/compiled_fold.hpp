// Differentiates a reduction by the user's own operation, in a compiled derivative.
#pragma once

#include <ebb/abi/plugin.hpp>

#include "mpi/collective.hpp"

namespace ebb::detail::mpi {

/// Starts to gather the operands, and returns the reduction's derivative, which uses the exported derivative of the
/// user's function. `folds` is false if this rank's result needs no derivative.
std::shared_ptr<Collective> compiled_fold(std::shared_ptr<Communicator> comm, const Share& share, const Call& call,
                                          Mode mode, bool folds);

}  // namespace ebb::detail::mpi

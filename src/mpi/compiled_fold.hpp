// Reductions by the user's own operation, in a compiled derivative.
#pragma once

#include <ebb/detail/plugin.hpp>

#include "mpi/collective.hpp"

namespace ebb::detail::mpi {

/// The derivative of a reduction by the user's operation, from that function's exported derivative.
/// It starts to gather the operands. Unless `folds`, this rank's result needs no derivative.
std::shared_ptr<Collective> compiled_fold(std::shared_ptr<Communicator> comm, const Share& share, const Call& call,
                                          Mode mode, bool folds);

}  // namespace ebb::detail::mpi

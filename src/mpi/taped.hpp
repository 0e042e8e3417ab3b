// Transfers of Ebb's own number types.
//
// They travel packed, in as many bytes as the datatype has, so that MPI_Get_count holds. An active number carries the
// message's ticket in place of its index and stamp.
#pragma once

#include "mpi/collective.hpp"
#include "mpi/message.hpp"

namespace ebb::detail::mpi {

// These two point the call at their packed bytes.
std::unique_ptr<Transfer> taped_send(Call& call, Region sent);
std::unique_ptr<Transfer> taped_receive(Call& call, Region received, std::unique_ptr<Arrival> matched);

/// Null if MPI can do it alone.
std::unique_ptr<Transfer> taped_collective(const Call& call, Share share);

}  // namespace ebb::detail::mpi

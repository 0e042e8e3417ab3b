// Transfers of Ebb's own number types, for the runtime tape.
//
// The numbers travel packed, in as many bytes as the datatype has, so that MPI_Get_count stays right. An active number
// carries the number of the message's ticket in place of its tape index and stamp.
#pragma once

#include "mpi/collective.hpp"
#include "mpi/message.hpp"

namespace ebb::detail::mpi {

// These two functions redirect `call` to a buffer of packed bytes.
std::unique_ptr<Transfer> taped_send(Call& call, Region sent);
std::unique_ptr<Transfer> taped_receive(Call& call, Region received, std::shared_ptr<Communicator> comm);

/// Returns null if MPI can make the call without Ebb's help.
std::unique_ptr<Transfer> taped_collective(const Call& call, Share share);

}  // namespace ebb::detail::mpi

// Tracks the transfers that wait for an MPI request to complete.
#pragma once

#include "mpi/message.hpp"

namespace ebb::detail::mpi {

/// Marks a request that has no derivative as one that waits only for other ranks. A request that is not tracked,
/// such as a file's, may complete while all ranks wait.
struct PlainTransfer : Transfer {
  void finish() override {}
  bool abandon() override { return true; }
};

void track(MPI_Request request, std::unique_ptr<Transfer> transfer, const Call& call);

/// Removes and returns the receive that MPI_Mprobe matched. Returns null for MPI_MESSAGE_NO_PROC.
std::unique_ptr<Arrival> take_matched(MPI_Message message);

}  // namespace ebb::detail::mpi

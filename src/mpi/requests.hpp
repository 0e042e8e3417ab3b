// The transfers that wait for a request to complete.
#pragma once

#include "mpi/message.hpp"

namespace ebb::detail::mpi {

void track(MPI_Request request, std::unique_ptr<Transfer> transfer, const Call& call);

/// What MPI_Mprobe matched. Null for MPI_MESSAGE_NO_PROC.
std::unique_ptr<Arrival> take_matched(MPI_Message message);

}  // namespace ebb::detail::mpi

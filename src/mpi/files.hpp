// Makes the collective calls on a file wait by polling, as all others do (blocking.hpp).
#pragma once

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

/// Waits until every rank of the file has come here.
void wait_for_all(MPI_File file);

/// Lets a wait for a non-blocking collective call tell whether it waits for the file, or for a rank that has yet to
/// make the call.
void track_collective(MPI_File file, MPI_Request request, const char* name);

}  // namespace ebb::detail::mpi

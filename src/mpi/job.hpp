// Relates communicators to the *job*, which is the processes of MPI_COMM_WORLD, and carries Ebb's messages within it.
//
// A message that its receiver may never ask for must use a channel of the job. On a communicator that is then freed, it
// could reach the next communicator to get the same number.
#pragma once

#include <ebb/abi/mpi.hpp>
#include <optional>

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

int rank_in_job();
int size_of_job();

/// Returns the ranks in `to` of some members of a group. One that `to` lacks gets MPI_UNDEFINED.
std::vector<int> translated(const std::vector<int>& ranks, MPI_Group from, MPI_Comm to);
std::vector<int> members_in(MPI_Group group, MPI_Comm to);

/// Returns the rank in the job of the process that a message on this communicator would address as `peer`.
int in_job(int peer, MPI_Comm comm);

/// Returns whether the communicator has a process of another job.
bool leaves_job(MPI_Comm comm);

/// Returns whether other threads may call MPI while this one does.
bool allows_threads();

enum class Channel : std::uint8_t { roll_calls, gates, barriers, partners };

void send_in_job(Numbers words, int rank, Channel channel);

/// Returns the next message from that rank, or from MPI_ANY_SOURCE, if one has come.
std::optional<Numbers> receive_in_job(int rank, Channel channel);

/// Receives the messages that are left, of which MPI_Finalize might otherwise warn.
void empty_channels();

}  // namespace ebb::detail::mpi

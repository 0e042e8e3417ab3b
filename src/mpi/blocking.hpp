// Waits for other ranks by polling.
//
// A rank that blocks inside MPI cannot tell a sender that no adjoints will come, and would hang if it waited for that
// sender. So every wait polls, in plain code too, and a long one answers Ebb's own messages meanwhile.
#pragma once

#include "mpi/idling.hpp"
#include "mpi/standstill.hpp"

namespace ebb::detail::mpi {

/// Answers the senders that wait for this rank; see notices.hpp.
void answer_senders();

/// Does all that a long wait owes the other ranks. It throws if the wait is a derivative's, and a deserter releases it.
void attend_to_others(Blockage& blockage, bool is_within_job);

/// Returns a test of whether only ranks of this job can end a wait on the communicator.
inline auto within(MPI_Comm comm) {
  return [comm] { return !leaves_job(comm); };
}

template <class IsDone, class IsWithinJob>
void wait_until(const IsDone& is_done, const IsWithinJob& is_within_job) {
  for (Blockage blockage; !is_done();)
    if (blockage.is_due()) attend_to_others(blockage, is_within_job());
}

/// Waits for ranks of this job, and returns false if all ranks come to a standstill first.
template <class IsDone>
bool wait_unless_stuck(const IsDone& is_done) {
  for (Blockage blockage; !is_done();) {
    if (!blockage.is_due()) continue;
    answer_senders();
    if (blockage.finds_standstill()) return false;
  }
  return true;
}

/// Repeats `test(&flag)` until it sets the flag or fails, and returns its last result.
template <class Test, class IsWithinJob>
int repeat_test(const Test& test, const IsWithinJob& is_within_job) {
  int result = MPI_SUCCESS;
  const auto is_done = [&] {
    int flag = 0;
    result = test(&flag);
    return flag != 0 || result != MPI_SUCCESS;
  };
  wait_until(is_done, is_within_job);
  return result;
}

int wait_for(MPI_Request& request, MPI_Comm comm, MPI_Status* status = MPI_STATUS_IGNORE);

/// Waits until every rank of the communicator has come here. A collective call that follows does not block for long.
int wait_for_all(MPI_Comm comm);

/// Does the same for some ranks of the job that have no communicator yet, of which this is one.
void wait_for_ranks(const std::vector<int>& ranks);

template <auto Start>
int polling_send(const void* sent, int count, MPI_Datatype type, int destination, int tag, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int result = Start(sent, count, type, destination, tag, comm, &request);
  return result == MPI_SUCCESS ? wait_for(request, comm) : result;
}

int polling_receive(void* received, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                    MPI_Status* status);
int polling_swap(const void* sent, int send_count, MPI_Datatype send_type, int destination, int send_tag,
                 void* received, int receive_count, MPI_Datatype receive_type, int source, int receive_tag,
                 MPI_Comm comm, MPI_Status* status);
int polling_replace(void* buffer, int count, MPI_Datatype type, int destination, int send_tag, int source,
                    int receive_tag, MPI_Comm comm, MPI_Status* status);

/// The function that runs in place of one of MPI's.
template <auto Function>
inline constexpr auto polling = Function;
template <>
inline constexpr auto polling<PMPI_Send> = polling_send<PMPI_Isend>;
template <>
inline constexpr auto polling<PMPI_Ssend> = polling_send<PMPI_Issend>;
template <>
inline constexpr auto polling<PMPI_Recv> = polling_receive;
template <>
inline constexpr auto polling<PMPI_Sendrecv> = polling_swap;
template <>
inline constexpr auto polling<PMPI_Sendrecv_replace> = polling_replace;

}  // namespace ebb::detail::mpi

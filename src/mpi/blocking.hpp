// Waits for other ranks by polling.
//
// A rank that blocks inside MPI cannot tell a sender that no adjoints will come, and would hang if it waited for that
// sender. So every wait polls, in plain code too, and a long one answers Ebb's own messages meanwhile.
#pragma once

#include "mpi/standstill.hpp"

namespace ebb::detail::mpi {

/// Answers the senders that wait for this rank; see notices.hpp.
void answer_senders();

template <class IsDone>
void wait_until(const IsDone& is_done) {
  for (Blockage blockage; !is_done();)
    if (blockage.attend()) answer_senders();
}

/// Repeats `test(&flag)` until it sets the flag or fails, and returns its last result.
template <class Test>
int repeat_test(const Test& test) {
  int result = MPI_SUCCESS;
  wait_until([&] {
    int flag = 0;
    result = test(&flag);
    return flag != 0 || result != MPI_SUCCESS;
  });
  return result;
}

int wait_for(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE);

/// Waits until every rank of the communicator has come here. A collective call that follows does not block for long.
int wait_for_all(MPI_Comm comm);

template <auto Start>
int polling_send(const void* sent, int count, MPI_Datatype type, int destination, int tag, MPI_Comm comm) {
  MPI_Request request = MPI_REQUEST_NULL;
  const int result = Start(sent, count, type, destination, tag, comm, &request);
  return result == MPI_SUCCESS ? wait_for(request) : result;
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

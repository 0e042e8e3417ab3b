#include "mpi/blocking.hpp"

#include <climits>
#include <vector>

namespace ebb::detail::mpi {

int wait_for(MPI_Request& request, MPI_Status* status) {
  return repeat_test([&](int* flag) { return PMPI_Test(&request, flag, status); });
}

int wait_for_all(MPI_Comm comm) {
  note_communicator(comm);
  MPI_Request request = MPI_REQUEST_NULL;
  const int result = PMPI_Ibarrier(comm, &request);
  return result == MPI_SUCCESS ? wait_for(request) : result;
}

int polling_receive(void* received, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                    MPI_Status* status) {
  if (source == MPI_PROC_NULL) return PMPI_Recv(received, count, type, source, tag, comm, status);
  MPI_Request request = MPI_REQUEST_NULL;
  const int result = PMPI_Irecv(received, count, type, source, tag, comm, &request);
  return result == MPI_SUCCESS ? wait_for(request, status) : result;
}

int polling_swap(const void* sent, int send_count, MPI_Datatype send_type, int destination, int send_tag,
                 void* received, int receive_count, MPI_Datatype receive_type, int source, int receive_tag,
                 MPI_Comm comm, MPI_Status* status) {
  MPI_Request sending = MPI_REQUEST_NULL;
  if (const int result = PMPI_Isend(sent, send_count, send_type, destination, send_tag, comm, &sending);
      result != MPI_SUCCESS)
    return result;
  const int receipt = polling_receive(received, receive_count, receive_type, source, receive_tag, comm, status);
  const int delivery = wait_for(sending);
  return receipt != MPI_SUCCESS ? receipt : delivery;
}

int polling_replace(void* buffer, int count, MPI_Datatype type, int destination, int send_tag, int source,
                    int receive_tag, MPI_Comm comm, MPI_Status* status) {
  MPI_Count each = 0;
  int room = 0;
  // MPI_Pack counts in ints, so MPI itself must deal with a longer message. It also reports any bad argument.
  if (type == MPI_DATATYPE_NULL || PMPI_Type_size_x(type, &each) != MPI_SUCCESS || each * count > INT_MAX / 2 ||
      count < 0 || PMPI_Pack_size(count, type, comm, &room) != MPI_SUCCESS)
    return PMPI_Sendrecv_replace(buffer, count, type, destination, send_tag, source, receive_tag, comm, status);
  std::vector<char> packed(room + 1);
  int bytes = 0;
  if (const int result = room == 0 ? MPI_SUCCESS : PMPI_Pack(buffer, count, type, packed.data(), room, &bytes, comm);
      result != MPI_SUCCESS)
    return result;
  return polling_swap(packed.data(), bytes, MPI_PACKED, destination, send_tag, buffer, count, type, source, receive_tag,
                      comm, status);
}

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
extern "C" int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status* status) {
  note_communicator(comm);
  return repeat_test([&](int* flag) { return PMPI_Iprobe(source, tag, comm, flag, status); });
}

}  // namespace ebb::detail::mpi

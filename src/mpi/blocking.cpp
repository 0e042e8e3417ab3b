#include "mpi/blocking.hpp"

#include <algorithm>
#include <climits>
#include <vector>

#include "mpi/log.hpp"
#include "mpi/message.hpp"
#include "mpi/partners.hpp"

namespace ebb::detail::mpi {

void attend_to_others(Blockage& blockage, bool is_within_job) {
  note_progress();
  answer_senders();
  if (!is_within_job) return;
  if (!Log::has_deserted()) {
    blockage.attend();
  } else if (blockage.finds_standstill()) {
    blockage.release_others();
  }
  if (Log* log = Log::live(); log && blockage.is_released())
    log->guard(nullptr, [] { refuse("MPI", problem_of(Message::End::absent)); });
}

int wait_for(MPI_Request& request, MPI_Comm comm, MPI_Status* status) {
  return repeat_test([&](int* flag) { return PMPI_Test(&request, flag, status); }, within(comm));
}

int wait_for_all(MPI_Comm comm) {
  note_progress();
  if (const auto own = find_communicator(comm)) note_collective(*own);
  MPI_Request request = MPI_REQUEST_NULL;
  const int result = PMPI_Ibarrier(comm, &request);
  return result == MPI_SUCCESS ? wait_for(request, comm) : result;
}

void wait_for_ranks(const std::vector<int>& ranks) {
  const auto own = std::find(ranks.begin(), ranks.end(), rank_in_job());
  if (own == ranks.end() || std::find(ranks.begin(), ranks.end(), MPI_UNDEFINED) != ranks.end() ||
      !find_communicator(MPI_COMM_WORLD))
    return;
  const std::size_t count = ranks.size();
  const auto place = static_cast<std::size_t>(own - ranks.begin());
  for (std::size_t step = 1; step < count; step *= 2) {
    send_in_job({}, ranks[(place + step) % count], Channel::barriers);
    wait_until([&] { return receive_in_job(ranks[(place + count - step) % count], Channel::barriers).has_value(); },
               within(MPI_COMM_WORLD));
  }
}

int polling_receive(void* received, int count, MPI_Datatype type, int source, int tag, MPI_Comm comm,
                    MPI_Status* status) {
  if (source == MPI_PROC_NULL) return PMPI_Recv(received, count, type, source, tag, comm, status);
  MPI_Request request = MPI_REQUEST_NULL;
  const int result = PMPI_Irecv(received, count, type, source, tag, comm, &request);
  try {
    return result == MPI_SUCCESS ? wait_for(request, comm, status) : result;
  } catch (const Error&) {
    PMPI_Cancel(&request);  // The buffer is about to go.
    PMPI_Request_free(&request);
    throw;
  }
}

int polling_swap(const void* sent, int send_count, MPI_Datatype send_type, int destination, int send_tag,
                 void* received, int receive_count, MPI_Datatype receive_type, int source, int receive_tag,
                 MPI_Comm comm, MPI_Status* status) {
  MPI_Request sending = MPI_REQUEST_NULL;
  if (const int result = PMPI_Isend(sent, send_count, send_type, destination, send_tag, comm, &sending);
      result != MPI_SUCCESS)
    return result;
  const int receipt = polling_receive(received, receive_count, receive_type, source, receive_tag, comm, status);
  const int delivery = wait_for(sending, comm);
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

// NOLINTBEGIN(readability-identifier-naming): MPI's names
extern "C" int MPI_Probe(int source, int tag, MPI_Comm comm, MPI_Status* status) {
  return repeat_test([&](int* flag) { return PMPI_Iprobe(source, tag, comm, flag, status); }, within(comm));
}

extern "C" int MPI_Iprobe(int source, int tag, MPI_Comm comm, int* flag, MPI_Status* status) {
  const Poll poll;
  if (leaves_job(comm)) note_progress();
  return PMPI_Iprobe(source, tag, comm, flag, status);
}
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail::mpi

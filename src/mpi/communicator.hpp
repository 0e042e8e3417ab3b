// Ebb's private copies of each communicator, on which no message can match the user's.
#pragma once

#include <list>
#include <map>

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

class Arrival;
class Collective;

/// It lasts while the user's communicator does, or any tape that used it.
struct Communicator {
  explicit Communicator(MPI_Comm users);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  MPI_Comm forwards = MPI_COMM_NULL;
  MPI_Comm backwards = MPI_COMM_NULL;  ///< The ranks in the opposite order. Null for an intercommunicator.
  int rank = 0;
  int size = 0;

  // For messages.
  using Counts = std::map<std::pair<int, int>, std::uint32_t>;  ///< By peer and tag.
  Counts sent;
  Counts received;
  std::list<Arrival*> posted;
  std::uint32_t taped_messages = 0;

  // For collectives.
  std::uint64_t started = 0;
  std::uint64_t latest_finished = 0;
  std::map<std::uint64_t, Collective*> waiting;
};

/// Every rank of the communicator must call it.
void adopt(MPI_Comm comm);

/// Null if Ebb did not see it being made.
std::shared_ptr<Communicator> find_communicator(MPI_Comm comm);

/// Refuses in that case.
std::shared_ptr<Communicator> communicator_of(MPI_Comm comm, const char* call);

}  // namespace ebb::detail::mpi

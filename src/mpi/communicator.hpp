// Ebb's private copies of each of the user's communicators. Ebb's messages use them, and so never match the user's.
#pragma once

#include <list>
#include <map>

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

class Arrival;
class Collective;

/// The copies last as long as the user's communicator, or any tape that used it.
struct Communicator {
  explicit Communicator(MPI_Comm users);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  MPI_Comm forwards = MPI_COMM_NULL;
  MPI_Comm backwards = MPI_COMM_NULL;  ///< Has the ranks in the opposite order. Null for an intercommunicator.
  int rank = 0;
  int size = 0;

  // These members number the point-to-point messages; see message.hpp.
  using Counts = std::map<std::pair<int, int>, std::uint32_t>;  ///< The number of messages for each peer and tag.
  Counts sent;
  Counts received;
  std::list<Arrival*> posted;
  std::uint32_t taped_messages = 0;

  // These members order the reverses of collectives; see collective.hpp.
  std::uint64_t started = 0;
  std::uint64_t latest_finished = 0;
  std::map<std::uint64_t, Collective*> waiting;
};

/// Makes the private copies of a communicator. Every rank of the communicator must call it.
void adopt(MPI_Comm comm);

/// Returns the private copies, or null if Ebb did not see the communicator being made.
std::shared_ptr<Communicator> find_communicator(MPI_Comm comm);

/// Returns the private copies, and refuses the call if there are none.
std::shared_ptr<Communicator> communicator_of(MPI_Comm comm, const char* call);

}  // namespace ebb::detail::mpi

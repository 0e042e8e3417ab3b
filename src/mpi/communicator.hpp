// Ebb's private copies of each of the user's communicators. Ebb's messages use them, and so never match the user's.
#pragma once

#include <array>
#include <list>
#include <map>
#include <set>
#include <tuple>
#include <vector>

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

class Arrival;
class Collective;

/// Identifies a message. Both ends can work out the ticket, and no other message in flight has the same one.
struct Ticket {
  int peer;
  int tag;
  std::uint64_t number;

  bool operator<(const Ticket& other) const {
    return std::tie(peer, tag, number) < std::tie(other.peer, other.tag, other.number);
  }
};

/// What a compiled derivative says about each message that it sends; see notices.hpp.
struct Notice {
  std::size_t numbers = 0;   ///< The length of the message's derivative, which is zero if it has none.
  bool is_raw = false;       ///< The derivative has the form that operand.hpp gives to bytes.
  bool is_forward = false;   ///< Tangents follow the message. Otherwise the sender waits for adjoints.
  bool is_declined = false;  ///< The sender has been told that no adjoints will come.
};

/// The copies last as long as the user's communicator, or any tape that used it.
struct Communicator : std::enable_shared_from_this<Communicator> {
  explicit Communicator(MPI_Comm users);
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator();

  MPI_Comm forwards = MPI_COMM_NULL;
  MPI_Comm backwards = MPI_COMM_NULL;  ///< Has the ranks in the opposite order. Null for an intercommunicator.
  MPI_Comm control = MPI_COMM_NULL;    ///< Carries notices and agreements.
  int rank = 0;
  int size = 0;
  /// It is the same on all ranks, and no other communicator of the job has it. An intercommunicator has none.
  std::array<double, 2> name{};
  std::uint64_t votes = 0;

  /// For each form of MPI_Neighbor_alltoall, the block of its sender that each received block is; see neighbours.hpp.
  std::vector<std::vector<int>> senders_blocks;

  // These members number the point-to-point messages; see message.hpp.
  using Counts = std::map<std::pair<int, int>, std::uint64_t>;  ///< The number of messages for each peer and tag.
  Counts sent;
  Counts received;
  std::list<Arrival*> posted;
  std::set<Ticket> unfinished;  ///< These messages are counted, and their receives have yet to take their notices.
  std::map<Ticket, Notice> notices;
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

std::vector<std::shared_ptr<Communicator>> all_communicators();

}  // namespace ebb::detail::mpi

// Ebb's own communications. A Route says how a collective moves data, and a Flight is one communication in progress.
#pragma once

#include <ebb/abi/mpi.hpp>

#include "mpi/communicator.hpp"

namespace ebb::detail::mpi {

/// The amounts that this rank sends, or receives, in a collective.
struct Counts {
  std::size_t each = 0;          ///< The count of each block, unless `all` is given.
  std::size_t blocks = 0;        ///< The number of blocks: none, one, or one for each rank.
  std::vector<std::size_t> all;  ///< The count for each rank, in a `v` form such as MPI_Gatherv.

  /// Returns the counts of a `v` form, from lengths that have travelled as doubles.
  static Counts of(const Numbers& lengths) { return {0, lengths.size(), {lengths.begin(), lengths.end()}}; }

  [[nodiscard]] std::size_t total() const;
  [[nodiscard]] Counts times(std::size_t factor) const;
};

/// The pattern of a collective, and the amounts that this rank sends and receives.
struct Route {
  Pattern pattern;
  int root = 0;
  Counts sent;
  Counts received;
  bool is_varying = false;    ///< Set for a `v` form, on every rank, even one with a single block.
  bool is_backwards = false;  ///< Set for a scan from the last rank to the first.

  /// Returns a route on which every rank sends and receives `count` elements.
  static Route uniform(Pattern pattern, std::size_t count, bool is_backwards = false) {
    return {pattern, 0, {count, 1, {}}, {count, 1, {}}, false, is_backwards};
  }

  [[nodiscard]] Route times(std::size_t sent_factor, std::size_t received_factor) const;

  /// Returns the route of the adjoints, treating any reduction as a sum.
  [[nodiscard]] Route transposed() const;
};

struct Element {
  MPI_Datatype type = MPI_DOUBLE;
  std::size_t bytes = sizeof(double);
  MPI_Op op = MPI_SUM;
};

/// One communication with its buffers. If a Flight is destroyed early, the communication goes on, and its buffers are
/// freed later.
class Flight {
 public:
  Flight() = default;
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  ~Flight() { abandon(); }

  /// Starts a collective. `given` holds the bytes of the route's elements, whatever their type.
  void launch(const Route& route, const Element& element, Numbers given, const Communicator& comm);

  /// Makes a collective call on doubles, and returns what arrives.
  static Numbers run(const Route& route, Numbers given, const Communicator& comm) {
    Flight flight;
    flight.launch(route, {}, std::move(given), comm);
    return flight.take();
  }

  /// Starts to find the maximum of each number over all ranks, apart from the order of the other collectives. Returns
  /// the vote's number on that communicator.
  std::uint64_t vote(Numbers given, const std::shared_ptr<Communicator>& comm);

  void send(Numbers given, int peer, int tag, MPI_Comm comm);
  void receive(std::size_t count, int peer, int tag, MPI_Comm comm);

  [[nodiscard]] bool is_launched() const { return load_ != nullptr; }
  bool has_landed();

  /// Waits, and returns what arrived.
  Numbers& arrived();
  Numbers take();

  /// Gives the request to the caller, who must complete it before calling `arrived`.
  MPI_Request hand_over();

  void abandon();

  /// Takes over a send whose request the program has freed, and keeps `owner`, which owns its buffer, until it ends.
  static void keep_until_done(MPI_Request request, std::shared_ptr<void> owner);

  /// Waits for the abandoned sends, because some transports move a long message only while its sender is in MPI. It
  /// gives up after some seconds, since a peer may never make the sweep that takes them.
  static void see_off();

  /// Disposes of the abandoned communications. It must run before MPI_Finalize.
  static void finish_abandoned();

 private:
  struct Load {
    Numbers given;
    Numbers arrived;
    std::vector<int> counts;  ///< MPI reads these counts until the communication ends.
    MPI_Request request = MPI_REQUEST_NULL;
    MPI_Comm comm = MPI_COMM_NULL;
    bool is_collective = false;
    bool is_to_be_seen_off = false;
    std::shared_ptr<void> owner;

    /// Returns whether the communication has ended. It then frees a persistent request, which outlasts its completion.
    bool test();
  };

  static std::list<std::unique_ptr<Load>>& abandoned();
  Load& reload(Numbers given, std::size_t arriving, MPI_Comm comm);

  std::unique_ptr<Load> load_;
};

/// Refuses a count that MPI cannot take.
int as_count(std::size_t count);

inline std::size_t doubles_for(std::size_t bytes) { return (bytes + sizeof(double) - 1) / sizeof(double); }

}  // namespace ebb::detail::mpi

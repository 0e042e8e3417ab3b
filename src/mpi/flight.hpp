// One of Ebb's own communications, with its buffers.
#pragma once

#include <ebb/detail/mpi.hpp>

#include "mpi/communicator.hpp"

namespace ebb::detail::mpi {

/// How much one side of a collective has on this rank.
struct Counts {
  std::size_t each = 0;          ///< In each block, unless `all` is given.
  std::size_t blocks = 0;        ///< None, one, or one for each rank.
  std::vector<std::size_t> all;  ///< For the many blocks of a `v` form.

  [[nodiscard]] std::size_t total() const;
  [[nodiscard]] Counts times(std::size_t factor) const;
};

/// Who sends how much to whom.
struct Route {
  Pattern pattern;
  int root = 0;
  Counts sent;
  Counts received;
  bool is_varying = false;    ///< A `v` form. All ranks know that, even those with one block.
  bool is_backwards = false;  ///< A scan from the last rank to the first.

  /// The same amount in and out on every rank.
  static Route uniform(Pattern pattern, std::size_t count, bool is_backwards = false) {
    return {pattern, 0, {count, 1, {}}, {count, 1, {}}, false, is_backwards};
  }

  [[nodiscard]] Route times(std::size_t sent_factor, std::size_t received_factor) const;

  /// That of the adjoints, taking a reduction as a sum.
  [[nodiscard]] Route transposed() const;
};

struct Element {
  MPI_Datatype type = MPI_DOUBLE;
  std::size_t bytes = sizeof(double);
  MPI_Op op = MPI_SUM;
};

/// One that is dropped in mid-air goes on, and is cleared away later.
class Flight {
 public:
  Flight() = default;
  Flight(const Flight&) = delete;
  Flight& operator=(const Flight&) = delete;
  ~Flight() { abandon(); }

  /// `given` holds the route's elements, whatever their type.
  void launch(const Route& route, const Element& element, Numbers given, const Communicator& comm, bool blocks);
  void send(Numbers given, int peer, int tag, const Communicator& comm);
  void receive(std::size_t count, int peer, int tag, const Communicator& comm);

  [[nodiscard]] bool is_launched() const { return load_ != nullptr; }
  bool has_landed();

  /// Waits, and returns what arrived.
  Numbers& arrived();
  Numbers take();

  /// The caller completes the request, before it asks for what arrived.
  MPI_Request hand_over();

  void abandon();

  /// Takes over a send that the program has freed, and what owns its buffer.
  static void keep_until_done(MPI_Request request, std::shared_ptr<void> owner);

  /// Before MPI_Finalize.
  static void settle_abandoned();

 private:
  struct Load {
    Numbers given;
    Numbers arrived;
    std::vector<int> counts;  ///< MPI reads them until the end.
    MPI_Request request = MPI_REQUEST_NULL;
    bool is_collective = false;
    std::shared_ptr<void> owner;

    /// A persistent request outlasts its completion.
    bool test();
  };

  static std::list<std::unique_ptr<Load>>& abandoned();
  Load& reload(Numbers given, std::size_t arriving);

  std::unique_ptr<Load> load_;
};

/// Refuses a count that MPI cannot take.
int as_count(std::size_t count);

inline std::size_t doubles_for(std::size_t bytes) { return (bytes + sizeof(double) - 1) / sizeof(double); }

}  // namespace ebb::detail::mpi

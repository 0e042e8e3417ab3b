// Lets a reverse sweep begin only if all ranks of its collectives make one.
//
// A collective that has been started cannot be taken back. If one rank made no sweep, because its function threw or its
// context was dropped, the others' reverse collectives would wait for ever, or match those of a later sweep. So each
// communicator of a log has a *gate*, which is a barrier made of messages.
// - In round k of the barrier, a rank tells the rank 2^k places on that it has arrived, and waits to be told the same.
// - When a log ends, its rank says *farewell* in every round. A rank that hears this in place of an arrival does the
//   same. The gate is then shut for good, and the sweep leaves out the collectives of that communicator.
// - A rank that keeps its context without a sweep is found by a standstill (standstill.hpp). It may arrive later, and
//   find some arrivals that are no longer true. The barrier therefore runs twice.
#pragma once

#include <array>

#include "mpi/communicator.hpp"

namespace ebb::detail::mpi {

class Gates {
 public:
  Gates() = default;
  Gates(const Gates&) = delete;
  Gates& operator=(const Gates&) = delete;
  ~Gates();

  /// Notes that the sweep will reverse the collective for which the ranks held this vote. The first such vote tells a
  /// gate from those of other logs.
  void add(const std::shared_ptr<Communicator>& comm, std::uint64_t vote);

  /// Waits until each gate is open or shut.
  void pass();

  [[nodiscard]] bool is_shut(const Communicator* comm) const;
  [[nodiscard]] bool is_any_shut() const;

  using Key = std::array<double, 3>;

 private:
  struct Gate {
    std::shared_ptr<Communicator> comm;
    Key key;
    std::size_t rounds = 0;
    std::size_t steps = 0;  ///< The rounds that this rank has completed, in all its barriers.
    bool is_shut = false;

    void tell(std::size_t round, bool is_farewell) const;
    void shut();
    bool advance(std::size_t goal);
  };

  std::vector<Gate> gates_;
};

}  // namespace ebb::detail::mpi

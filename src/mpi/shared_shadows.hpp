// Keeps the shadows of a shared window the same on all its ranks.
//
// Each rank has shadows of its own for the whole window, which it looks up by address. It also has a *twin* of them,
// from the last synchronisation. At the next one, the ranks tell each other which shadows differ from the twin.
// - A shadow that one rank has changed takes that rank's value. In a program without races, that covers every store.
// - Several ranks change a shadow only by adding to the adjoint of a number that they all read. The changes are summed.
//
// So one merge serves both directions, the ranks need no atomic sums, and Ebb need not know who stored what.
#pragma once

#include <ebb/abi/arena.hpp>

#include "mpi/window.hpp"

namespace ebb::detail::mpi {

class SharedShadows {
 public:
  explicit SharedShadows(std::shared_ptr<const RmaWindow> window) : window_(std::move(window)) {}

  /// Every rank of the window must call it. A rank whose derivative has failed passes no arena. Returns whether none
  /// has failed.
  bool merge(Arena* arena);

  /// Zeroes this rank's shadows of the window, and their twin.
  void clear(Arena& arena);
  void forget_twin() { twin_.clear(); }

 private:
  /// The place of a number, which is the same on each rank although its address is not.
  struct Place {
    std::size_t segment;
    std::size_t offset;
    Plane plane;

    bool operator<(const Place& other) const {
      return std::tie(segment, offset, plane) < std::tie(other.segment, other.offset, other.plane);
    }
  };
  using Values = std::map<Place, double>;  ///< A shadow that is not listed is zero.

  [[nodiscard]] Values current(Arena& arena) const;
  [[nodiscard]] std::vector<double> changes(Arena& arena) const;
  void set(Arena& arena, const Place& place, double value) const;

  std::shared_ptr<const RmaWindow> window_;
  Values twin_;
};

}  // namespace ebb::detail::mpi

// Finds accesses that nothing orders, whichever of them happened to come first.
#pragma once

#include <array>
#include <cstdint>

#include "../abi.hpp"

namespace emulator {

struct Region;

/// An earlier access to some bytes of a cell.
struct Trace {
  std::uint32_t epoch;  ///< Zero if there is none.
  Place place;
  unsigned thread : 10;
  Access access : 2;
  unsigned bytes : 4;
  unsigned warp_barriers : 16;  ///< How many the thread had passed in that epoch.
};

/// The history of four bytes. It has room for a write and two other accesses; forgetting more can only hide a race.
struct Cell {
  static constexpr unsigned bytes = 4;
  std::array<Trace, 3> traces;
};

/// An epoch lasts from the start of a block, or one of its barriers, to the next. Within it, only __syncwarp orders
/// threads.
class Races {
 public:
  void start_launch(const Kernel& kernel);
  void start_block();
  void pass_barrier() { ++epoch_; }
  void pass_warp_barrier(unsigned warp, unsigned lanes);

  /// Reports a race, or remembers the access. `incoming` is what a write is about to store.
  void check(Region& region, std::size_t offset, std::size_t bytes, Access access, const char* incoming,
             unsigned thread, Place place);

 private:
  /// For each pair of lanes, how many of the second's warp barriers the first knows to be past.
  struct WarpClocks {
    std::uint32_t epoch = 0;
    std::array<std::array<std::uint16_t, warp_size>, warp_size> known{};
  };

  [[nodiscard]] unsigned known_to(unsigned thread, unsigned of_thread) const;
  [[nodiscard]] bool precedes(const Trace& earlier, unsigned thread) const;
  const Trace* add(Cell& cell, const Trace& now, bool changes_nothing) const;

  bool is_checking_ = true;
  std::uint32_t epoch_ = 0;
  std::uint32_t block_start_ = 0;
  std::uint32_t launch_start_ = 0;
  std::array<WarpClocks, most_threads_in_block / warp_size> warps_{};
};

inline Races races;

}  // namespace emulator

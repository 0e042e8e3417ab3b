#include "races.hpp"

#include <algorithm>
#include <cstring>
#include <string_view>

#include "lanes.hpp"
#include "memory.hpp"
#include "report.hpp"

namespace emulator {

/// Kokkos's own kernels order their blocks with fences, which this class does not follow, and their spare lanes read
/// values that they then discard. They give the tests only plain values, since derivatives launch other kernels.
void Races::start_launch(const Kernel& kernel) {
  launch_start_ = epoch_ + 1;
  is_checking_ = !std::string_view(kernel.name).starts_with("void Kokkos::Impl::cuda_parallel_launch_");
}

void Races::start_block() { block_start_ = ++epoch_; }

void Races::pass_warp_barrier(unsigned warp, unsigned lanes) {
  WarpClocks& clocks = warps_[warp];
  if (clocks.epoch != epoch_) clocks = {epoch_, {}};
  std::array<std::uint16_t, warp_size> joined{};
  for_each_lane(lanes, [&](unsigned lane) {
    auto& known = clocks.known[lane];
    if (known[lane] < UINT16_MAX) ++known[lane];
    for (unsigned other = 0; other < warp_size; ++other) joined[other] = std::max(joined[other], known[other]);
  });
  for_each_lane(lanes, [&](unsigned lane) { clocks.known[lane] = joined; });
}

unsigned Races::known_to(unsigned thread, unsigned of_thread) const {
  const WarpClocks& clocks = warps_[thread / warp_size];
  if (clocks.epoch != epoch_ || thread / warp_size != of_thread / warp_size) return 0;
  return clocks.known[thread % warp_size][of_thread % warp_size];
}

bool Races::precedes(const Trace& earlier, unsigned thread) const {
  if (earlier.epoch != epoch_) return earlier.epoch >= block_start_;
  if (earlier.thread == thread) return true;
  const unsigned known = known_to(thread, earlier.thread);
  return earlier.warp_barriers < known || known == UINT16_MAX;
}

/// Returns the access that `now` races with, if any.
const Trace* Races::add(Cell& cell, const Trace& now, bool changes_nothing) const {
  const Trace* rival = nullptr;
  Trace* vacant = nullptr;
  Trace* least_useful = &cell.traces.back();
  unsigned writers = 0;
  for (Trace& earlier : cell.traces) {
    if (earlier.epoch >= launch_start_ && (earlier.bytes & now.bytes) != 0) {
      const bool was_write = earlier.access == Access::write;
      writers += was_write && earlier.bytes == now.bytes;
      if (!precedes(earlier, now.thread)) {
        if (earlier.access != now.access || (was_write && !changes_nothing)) rival = &earlier;
      } else if (now.access == Access::read && was_write && earlier.epoch == epoch_ && earlier.thread == now.thread &&
                 (now.bytes & ~earlier.bytes) == 0 && earlier.warp_barriers == now.warp_barriers) {
        return nullptr;  // whatever would change the value under this read also races with the thread's own write
      } else if ((now.access == Access::write || now.access == earlier.access) && (earlier.bytes & ~now.bytes) == 0) {
        earlier.epoch = 0;  // whatever races with it also races with this access
      }
    }
    if (earlier.epoch < launch_start_) {
      if (!vacant) vacant = &earlier;
    } else if (earlier.access == now.access || least_useful->access == Access::write) {
      least_useful = &earlier;
    }
  }
  // Several threads have stored the same value. The reader may be one of them that the cell has forgotten.
  if (rival && now.access == Access::read && writers > 1) return nullptr;
  if (!rival) *(vacant ? vacant : least_useful) = now;
  return rival;
}

void Races::check(Region& region, std::size_t offset, std::size_t bytes, Access access, const char* incoming,
                  unsigned thread, Place place) {
  if (!is_checking_) return;
  Cell* cells = region.cells();
  Trace now{epoch_, place, thread, access, 0, known_to(thread, thread)};
  for (std::size_t done = 0; done < bytes;) {
    const std::size_t at = offset + done;
    const std::size_t count = std::min(Cell::bytes - (at % Cell::bytes), bytes - done);
    now.bytes = ((1U << count) - 1) << (at % Cell::bytes);
    const bool changes_nothing = incoming && std::memcmp(incoming + done, region.content + at, count) == 0;
    if (const Trace* rival = add(cells[at / Cell::bytes], now, changes_nothing))
      report("race at byte ", offset, " of ", region.name, ": this ", access, " and the ", rival->access, " by thread ",
             rival->thread, rival->epoch < block_start_ ? " of another block" : " of this block",
             " have no barrier between them\n  this one:  ", place, "\n  the other: ", rival->place);
    done += count;
  }
}

}  // namespace emulator

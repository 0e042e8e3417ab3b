// The choices that CUDA leaves open. EBB_EMULATOR_SEED makes them: 0 runs blocks and threads in ascending order and
// keeps warps converged, 1 runs them in descending order, and any other shuffles them. Of the streams' work, 0 runs
// only what the host waits for, 1 runs the newest first, and any other runs it in random order.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <functional>
#include <random>
#include <vector>

namespace emulator {

class Schedule {
 public:
  static Schedule& get() {
    static Schedule schedule(std::getenv("EBB_EMULATOR_SEED"));
    return schedule;
  }

  [[nodiscard]] unsigned long seed() const { return seed_; }

  template <class Rank>
  void arrange(std::vector<Rank>& ranks) {
    if (seed_ == ascending) {
      std::sort(ranks.begin(), ranks.end());
    } else if (seed_ == descending) {
      std::sort(ranks.begin(), ranks.end(), std::greater<>());
    } else {
      std::shuffle(ranks.begin(), ranks.end(), random_);
    }
  }

  /// Which of the lanes that stand at one instruction run it together. It may be none.
  unsigned converged(unsigned lanes) { return seed_ == ascending || random_() % 2 == 0 ? lanes : lanes & random_(); }

  /// Which stream runs its next piece of work. `ready` holds all that can, with the oldest work first. The host waits
  /// for `needed`, which is one of them.
  template <class Stream>
  Stream* next_stream(Stream* needed, const std::vector<Stream*>& ready) {
    if (seed_ == ascending) return needed;
    return seed_ == descending ? ready.back() : ready[random_() % ready.size()];
  }

 private:
  static constexpr unsigned long ascending = 0;
  static constexpr unsigned long descending = 1;

  explicit Schedule(const char* seed) : seed_(seed ? std::strtoul(seed, nullptr, 10) : ascending), random_(seed_) {}

  unsigned long seed_;
  std::mt19937 random_;
};

}  // namespace emulator

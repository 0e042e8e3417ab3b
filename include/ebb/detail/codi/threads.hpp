// Lets the threads of an OpenMP region record on one tape. They take turns, so the tape holds their statements in an
// order that agrees with all their synchronisation, and a serial sweep over it is right.
#pragma once

#include <ebb/detail/codi/data.hpp>
#include <ebb/detail/tape/journal.hpp>
#include <thread>

#ifdef _OPENMP
#include <omp.h>
#endif

namespace codi::detail {

/// The tag of the types whose tape the threads share.
struct Shared;

inline bool is_in_region() {
#ifdef _OPENMP
  return omp_in_parallel() != 0;
#else
  return false;
#endif
}

/// Holds the lock of the shared tapes. A thread may have several turns at once.
class SharedTurn {
 public:
  SharedTurn() {
    if (depth++ > 0) return;
    while (is_taken.exchange(true, std::memory_order_acquire))
      for (int tries = 0; is_taken.load(std::memory_order_relaxed); ++tries)
        if (tries > most_spins) std::this_thread::yield();
  }
  SharedTurn(const SharedTurn&) = delete;
  SharedTurn& operator=(const SharedTurn&) = delete;
  ~SharedTurn() {
    if (--depth == 0) is_taken.store(false, std::memory_order_release);
  }

 private:
  static constexpr int most_spins = 1000;
  static inline std::atomic<bool> is_taken{false};
  static inline thread_local int depth = 0;
};

/// Inside a region, a thread pauses only its own recording.
class SharedSwitch {
 public:
  SharedSwitch() { all_.set(false); }

  [[nodiscard]] bool is_on() const { return all_.is_on() && !is_paused(); }

  bool set(bool is_on) {
    const bool was_on = this->is_on();
    if (!is_in_region()) {
      all_.set(is_on);
      ++era_;
    } else if (is_on && !all_.is_on()) {
      raise("the threads share one tape, so call setActive before the parallel region");
    } else {
      pause = {is_on ? nullptr : this, era_};
    }
    return was_on;
  }

 private:
  [[nodiscard]] bool is_paused() const { return pause.first == this && pause.second == era_; }

  static inline thread_local std::pair<const SharedSwitch*, std::size_t> pause;
  ebb::detail::Switch all_;
  std::size_t era_ = 0;  ///< Counts the settings outside regions, each of which ends every thread's pause.
};

}  // namespace codi::detail

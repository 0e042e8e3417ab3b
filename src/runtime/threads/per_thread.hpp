// A table with one entry for each thread of a team, whose size is known only once the team runs.
#pragma once

#include <array>
#include <atomic>
#include <memory>

#include "runtime/threads/spin_lock.hpp"

namespace ebb::detail {

/// Threads may ask for their entries concurrently, and take no lock. An entry never moves.
template <class T>
class PerThread {
 public:
  PerThread() = default;
  PerThread(const PerThread&) = delete;
  PerThread& operator=(const PerThread&) = delete;
  ~PerThread() {
    for (const auto& segment : segments_) delete[] segment.load();
  }

  /// Makes the entry if it is new.
  T& operator[](std::size_t number) {
    // Segment k has the 2^k entries from number 2^k - 1.
    const int level = 63 - __builtin_clzl(number + 1);
    const std::size_t length = std::size_t{1} << level;
    Entry* segment = segments_[level];
    if (!segment) {
      auto made = std::make_unique<Entry[]>(length);
      announce_release(made.get());
      if (segments_[level].compare_exchange_strong(segment, made.get())) segment = made.release();
    }
    announce_acquire(segment);
    for (std::size_t size = size_; size <= number && !size_.compare_exchange_weak(size, number + 1);) {
    }
    return segment[number + 1 - length].value;
  }

  /// Returns one more than the highest number that was asked for.
  [[nodiscard]] std::size_t size() const { return size_; }

 private:
  struct alignas(cache_line) Entry {
    T value;
  };

  std::array<std::atomic<Entry*>, 32> segments_{};
  std::atomic<std::size_t> size_{0};
};

}  // namespace ebb::detail

// Locks for the short critical sections that every region has. A thread that slept on one would take longer to wake
// than a short region takes to run.
#pragma once

#include <array>
#include <atomic>
#include <thread>

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming): these are ThreadSanitizer's names
extern "C" [[gnu::weak]] void __tsan_acquire(void* address);
extern "C" [[gnu::weak]] void __tsan_release(void* address);
// NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming)

namespace ebb::detail {

/// The runtime is not compiled for the program's ThreadSanitizer, so it must announce the order that its atomics give.
inline void announce_acquire(void* atomic) {
  if (__tsan_acquire) __tsan_acquire(atomic);
}
inline void announce_release(void* atomic) {
  if (__tsan_release) __tsan_release(atomic);
}

/// Data that different threads write is kept this far apart.
inline constexpr std::size_t cache_line = 64;

/// Waits without sleeping. It looks seldom, so that a thread which takes a lock several times in a row keeps the data
/// in its cache. It soon yields, because the awaited thread may need this core.
template <class Condition>
void spin_until(const Condition& holds) {
  constexpr int most_looks = 16;
  constexpr int pauses_per_look = 32;
  for (int look = 0; look < most_looks; ++look) {
    if (holds()) return;
    for (int pause = 0; pause < pauses_per_look; ++pause) __builtin_ia32_pause();
  }
  while (!holds()) std::this_thread::yield();
}

class SpinLock {
 public:
  void lock() {
    while (is_held_.exchange(true)) spin_until([&] { return !is_held(); });
    announce_acquire(this);
  }
  void unlock() {
    announce_release(this);
    is_held_.store(false, std::memory_order_release);
  }
  [[nodiscard]] bool is_held() const { return is_held_; }

 private:
  std::atomic<bool> is_held_{false};
};

/// A lock for data that is seldom written. Unlike a shared mutex, it lets readers work without writing to one cache
/// line.
class ReadMostlyLock {
 public:
  void lock() {
    writer_.lock();
    for (const Readers& readers : readers_) spin_until([&] { return readers.count == 0; });
  }
  void unlock() { writer_.unlock(); }

  /// Returns `read()`, which runs while no writer does. Threads should have different numbers.
  template <class Read>
  auto reading(int number, const Read& read) {
    std::atomic<int>& count = readers_[number % readers_.size()].count;
    for (++count; writer_.is_held(); ++count) {
      --count;
      spin_until([&] { return !writer_.is_held(); });
    }
    announce_acquire(&writer_);
    const auto result = read();
    --count;
    return result;
  }

 private:
  /// The padding stands in for an alignment, which the arena that holds this lock does not give.
  struct Readers {
    std::array<char, cache_line> before;
    std::atomic<int> count{0};
  };

  SpinLock writer_;
  std::array<Readers, 16> readers_;
  [[maybe_unused]] std::array<char, cache_line> after_;
};

}  // namespace ebb::detail

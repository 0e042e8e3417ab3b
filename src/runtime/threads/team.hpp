// Orders the threads of a region in its reverse sweep. These threads need not be OpenMP's.
//
// The reverse of a barrier is a barrier. Every other synchronisation point takes a *ticket* from one counter in the
// primal. In reverse a thread waits there until all later tickets have been given back, so the points are passed in
// exactly the opposite order.
//
// In a *serial* team only the thread that holds the serial lock runs. A thread releases that lock while it waits.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace ebb::detail {

class Team {
 public:
  /// Nested teams share the outermost team's tickets and serial lock.
  Team(int size, bool is_serial, Team* outer)
      : size_(size), is_serial_(is_serial), outermost_(outer ? *outer->outermost() : *this) {}

  /// Returns the calling thread's team, or null.
  static Team* current() { return joined; }

  [[nodiscard]] Team* outermost() const { return &outermost_; }

  /// Makes the calling thread a member for a scope.
  class Member {
   public:
    Member(Team* team, bool reverses) : reverses_(reverses), outer_(std::exchange(joined, team)) {
      if (reverses_) team->lock_if_serial();
    }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() {
      if (reverses_) joined->unlock_if_serial();
      joined = outer_;
    }

   private:
    bool reverses_;
    Team* outer_;
  };

  void lock_if_serial() const {
    if (outermost_.is_serial_) outermost_.serial_lock_.lock();
  }
  void unlock_if_serial() const {
    if (outermost_.is_serial_) outermost_.serial_lock_.unlock();
  }

  void barrier() {
    const std::size_t round = rounds_;
    change([&] {
      if (++arrived_ < size_) return;
      arrived_ = 0;
      ++rounds_;
    });
    wait(*this, [&] { return rounds_ != round; });
  }

  /// Tickets count from one.
  std::size_t next_ticket() const { return ++outermost_.tickets; }

  /// Waits until all later tickets have been given back, and then gives back this one.
  void give_back(std::size_t ticket) const {
    wait(outermost_, [&] { return outermost_.tickets == ticket; });
    outermost_.change([&] { --outermost_.tickets; });
  }

  std::atomic<std::size_t> tickets{0};
  std::atomic<bool> synchronises{false};  ///< Set if the primal had a barrier or an inner region.
  int level = 0;                          ///< OpenMP's nesting level in the primal.

 private:
  template <class Change>
  void change(const Change& make) {
    const std::lock_guard guard(lock_);
    make();
    changed_.notify_all();
  }

  /// Waits until `holds()`. It takes the lock even if spinning succeeds, so that a thread sanitizer sees the order.
  template <class Condition>
  void wait(Team& on, const Condition& holds) const {
    constexpr int most_spins = 2000;
    unlock_if_serial();
    for (int spin = 0; spin < most_spins && !holds(); ++spin) __builtin_ia32_pause();
    {
      std::unique_lock guard(on.lock_);
      on.changed_.wait(guard, holds);
    }
    lock_if_serial();
  }

  static inline thread_local Team* joined = nullptr;

  int size_;
  bool is_serial_;
  Team& outermost_;
  std::mutex serial_lock_;
  std::mutex lock_;
  std::condition_variable changed_;
  int arrived_ = 0;
  std::atomic<std::size_t> rounds_{0};
};

}  // namespace ebb::detail

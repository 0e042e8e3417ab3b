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
#include <map>
#include <mutex>
#include <thread>
#include <utility>

#include "runtime/threads/spin_lock.hpp"
#include "runtime/threads/timeline.hpp"

namespace ebb::detail {

class Root;

class Team {
 public:
  /// Nested teams share the outermost team's tickets and serial lock.
  Team(int size, bool is_serial, Team* outer)
      : root(outer ? outer->root : nullptr),
        size_(size),
        is_serial_(is_serial),
        outermost_(outer ? outer->outermost_ : *this) {}

  /// Makes the calling thread a member for a scope.
  class Member {
   public:
    Member(Team& of, Arena& own, bool reverses)
        : team(of), arena(own), reverses_(reverses), outer_(std::exchange(joined, this)) {
      if (reverses_) team.lock_if_serial();
    }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() {
      if (reverses_) team.unlock_if_serial();
      joined = outer_;
    }

    /// Returns the calling thread's innermost membership, or null.
    static Member* current() { return joined; }

    /// Tickets count from one. A thread that follows another also learns where that one has left derivatives.
    std::size_t take_ticket() {
      constexpr std::uint8_t shared = trace_in_globals | trace_in_objects;
      Team& outermost = team.outermost_;
      if ((arena.traces() & shared & ~outermost.traces_) != 0) outermost.traces_ |= arena.traces() & shared;
      arena.leave(outermost.traces_);
      return ++outermost.tickets;
    }

    Team& team;
    Arena& arena;
    Timeline timeline;

   private:
    static inline thread_local Member* joined = nullptr;

    bool reverses_;
    Member* outer_;
  };

  /// Returns the calling thread's team, or null.
  static Team* current() { return Member::current() ? &Member::current()->team : nullptr; }

  void lock_if_serial() const {
    if (outermost_.is_serial_) outermost_.serial_lock_.lock();
  }
  void unlock_if_serial() const {
    if (outermost_.is_serial_) outermost_.serial_lock_.unlock();
  }

  /// Counts the thread as having reached the barrier, but does not wait. It must be the team's last barrier.
  void arrive() {
    announce_release(&rounds_);
    if (++arrived_ < size_) return;
    arrived_ = 0;
    ++rounds_;
    if (asleep_ == 0) return;
    const std::lock_guard guard(lock_);
    all_arrived_.notify_all();
  }

  void barrier() {
    const std::size_t round = rounds_;
    arrive();
    const auto has_passed = [&] { return rounds_ != round; };
    unlock_if_serial();
    if (!spin_briefly(has_passed, most_yields)) {
      std::unique_lock guard(lock_);
      ++asleep_;
      all_arrived_.wait(guard, has_passed);
      --asleep_;
    }
    announce_acquire(&rounds_);
    lock_if_serial();
  }

  /// Waits until all later tickets have been given back, and then gives back this one. It wakes only the next thread.
  void give_back(std::size_t ticket) const {
    Team& all = outermost_;
    const auto is_due = [&] { return all.tickets == ticket; };
    unlock_if_serial();
    spin_briefly(is_due, 0);
    {
      std::unique_lock guard(all.lock_);
      if (!is_due()) {
        all.sleepers_[ticket].wait(guard, is_due);
        all.sleepers_.erase(ticket);
      }
      if (const auto next = all.sleepers_.find(--all.tickets); next != all.sleepers_.end()) next->second.notify_one();
    }
    lock_if_serial();
  }

  std::atomic<std::size_t> tickets{0};
  std::atomic<bool> synchronises{false};  ///< Set if the primal had a barrier or an inner region.
  int level = -1;                         ///< OpenMP's nesting level in the primal, if OpenMP made the team.
  Root* root;                             ///< The root to which a new thread belongs, or null.

 private:
  /// These take about a millisecond, by which the threads of a balanced region seldom differ.
  static constexpr int most_yields = 2000;

  /// Spins and then yields for a while. Returns whether `holds()` has come true.
  template <class Condition>
  static bool spin_briefly(const Condition& holds, int yields) {
    constexpr int most_spins = 2000;
    for (int spin = 0; spin < most_spins + yields && !holds(); ++spin)
      spin < most_spins ? __builtin_ia32_pause() : std::this_thread::yield();
    return holds();
  }

  int size_;
  bool is_serial_;
  Team& outermost_;
  std::mutex serial_lock_;
  std::mutex lock_;
  std::condition_variable all_arrived_;
  std::map<std::size_t, std::condition_variable> sleepers_;  ///< By the ticket for which each waits.
  std::atomic<int> arrived_{0};
  std::atomic<int> asleep_{0};
  std::atomic<std::uint8_t> traces_{0};
  std::atomic<std::size_t> rounds_{0};
};

}  // namespace ebb::detail

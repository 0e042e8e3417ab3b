// How the threads of a region wait for each other in its reverse sweep. They need not be OpenMP's.
#pragma once

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <utility>

namespace ebb::detail {

class Team {
 public:
  /// Nested teams share the outermost one's order and turns.
  Team(int size, bool takes_turns, Team* outer)
      : size_(size), takes_turns_(takes_turns), outermost_(outer ? *outer->outermost() : *this) {}

  /// The calling thread's, or null.
  static Team* current() { return joined; }

  [[nodiscard]] Team* outermost() const { return &outermost_; }

  /// Makes the calling thread a member for a scope.
  class Member {
   public:
    Member(Team* team, bool reverses) : reverses_(reverses), outer_(std::exchange(joined, team)) {
      if (reverses_) team->take_turn();
    }
    Member(const Member&) = delete;
    Member& operator=(const Member&) = delete;
    ~Member() {
      if (reverses_) joined->end_turn();
      joined = outer_;
    }

   private:
    bool reverses_;
    Team* outer_;
  };

  void take_turn() const {
    if (outermost_.takes_turns_) outermost_.turn_.lock();
  }
  void end_turn() const {
    if (outermost_.takes_turns_) outermost_.turn_.unlock();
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

  /// Waits until all later tickets have been given back.
  void give_back(std::size_t ticket) const {
    wait(outermost_, [&] { return outermost_.tickets == ticket; });
    outermost_.change([&] { --outermost_.tickets; });
  }

  std::atomic<std::size_t> tickets{0};
  std::atomic<bool> has_meetings{false};  ///< Barriers or inner regions, in the primal.
  int level = 0;                          ///< Of OpenMP's nesting, in the primal.

 private:
  template <class Change>
  void change(const Change& make) {
    const std::lock_guard guard(lock_);
    make();
    changed_.notify_all();
  }

  /// It always takes the lock, which is how a thread sanitizer sees the order.
  template <class Condition>
  void wait(Team& on, const Condition& holds) const {
    constexpr int most_spins = 2000;
    end_turn();
    for (int spin = 0; spin < most_spins && !holds(); ++spin) __builtin_ia32_pause();
    {
      std::unique_lock guard(on.lock_);
      on.changed_.wait(guard, holds);
    }
    take_turn();
  }

  static inline thread_local Team* joined = nullptr;

  int size_;
  bool takes_turns_;
  Team& outermost_;
  std::mutex turn_;
  std::mutex lock_;
  std::condition_variable changed_;
  int arrived_ = 0;
  std::atomic<std::size_t> rounds_{0};
};

}  // namespace ebb::detail

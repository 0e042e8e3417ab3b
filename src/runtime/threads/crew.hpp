// Gives each thread of a derivative's parallel regions an arena. The *first* arena is that of the code that opens the
// region, and its *crew* is the set of the threads' arenas.
#pragma once

#include <atomic>
#include <mutex>
#include <optional>
#include <vector>

#include "runtime/memory/shadow_table.hpp"
#include "runtime/threads/owned_ranges.hpp"
#include "runtime/threads/per_thread.hpp"
#include "runtime/threads/timeline.hpp"

namespace ebb::detail {

/// The memory limit that the threads of one region share, and what the whole derivative has taken so far.
struct Allowance {
  std::size_t limit = 0;
  std::atomic<std::size_t> taken{0};
};

/// A thread's arena has a tape of its own. Shadows that other threads may see belong to the first arena, and are
/// reached under a lock.
class ThreadArena : public Arena {
 public:
  void serve(Arena& first, std::mutex& lock, Allowance& allowance, ShadowTable::Loans& loans) {
    first_ = &first;
    lock_ = &lock;
    allowance_ = &allowance;
    loans_ = &loans;
    charged_ = bytes();
  }

  void* allocate_heap_shadow(std::size_t bytes) override;
  void free_heap_shadow(void* shadow) noexcept override;
  void* look_up(const void* address, Plane plane) override;
  std::uint64_t combine(std::uint64_t a, std::uint64_t b, bool crosses) noexcept override;

  /// The window shows shadows of the first arena, which stay where they are until `close_windows`.
  Window open_window(const void* begin, std::size_t bytes, Plane plane) override;
  void close_windows();

  /// What the thread has done in the region that is running forwards, if it has joined that region.
  std::optional<Strand> strand;

 private:
  void grow(std::size_t bytes) override;

  Arena* first_ = nullptr;  ///< A context may move, so each region sets this pointer again.
  std::mutex* lock_ = nullptr;
  Allowance* allowance_ = nullptr;
  ShadowTable::Loans* loans_ = nullptr;
  std::size_t charged_ = 0;  ///< The size of this arena when the allowance was last brought up to date.
  /// The latest windows of this region. Arrays that share a window's number find them here without the lock.
  std::vector<std::pair<Plane, Window>> opened_;
};

/// An arena makes its crew at its first region, and reuses it for later regions.
class Crew {
 public:
  explicit Crew(Crew*& holder) : holder_(holder) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { holder_ = nullptr; }

  static Crew& of(Arena& arena);

  /// Returns the arena of thread `number`. Threads may call this concurrently, each for its own number. `traces` are
  /// those that the first arena had when the region began.
  ThreadArena& member(int number, Arena& first, std::uint8_t traces);

  /// Is called before a region, so that rewinding the first arena past this point also rewinds the members.
  void rewind_with(Arena& first);

  /// Is called before a region, and gives its threads what the memory limit leaves.
  void allow(const Arena& first);

  /// Is called after a region. It closes the members' windows, and passes their traces and errors to the first arena.
  void hand_in(Arena& first);

  [[nodiscard]] std::size_t bytes();

  PerThread<ThreadArena>& members() { return members_; }

  /// Returns an empty record of owned ranges, for the next region.
  OwnedRanges& fresh_ranges();

 private:
  Crew*& holder_;
  PerThread<ThreadArena> members_;
  alignas(cache_line) std::mutex lock_;
  Allowance allowance_;
  ShadowTable::Loans loans_;
  OwnedRanges owned_;
};

}  // namespace ebb::detail

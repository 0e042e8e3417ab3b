// The arenas of the threads in a derivative's parallel regions.
#pragma once

#include <deque>
#include <ebb/detail/arena.hpp>
#include <mutex>

namespace ebb::detail {

/// It has a tape of its own. Shadows that other threads may see are the first arena's.
class ThreadArena : public Arena {
 public:
  void serve(Arena& first, std::mutex& lock) {
    first_ = &first;
    lock_ = &lock;
  }

  void* allocate_heap_shadow(std::size_t bytes) override;
  void free_heap_shadow(void* shadow) noexcept override;
  void* look_up(const void* address, Plane plane) override;

 private:
  Arena* first_ = nullptr;  ///< A context may move, so each region sets it again.
  std::mutex* lock_ = nullptr;
};

/// An arena makes one for its first region, and keeps it.
class Crew {
 public:
  Crew() = default;
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew();

  static Crew& of(Arena& arena);

  /// Any thread may ask, for its own number.
  ThreadArena& member(int number, Arena& first);

  /// After a region: its tapes count against the first arena's limit.
  void report_to(Arena& first);

 private:
  std::mutex lock_;
  std::deque<ThreadArena> members_;
  std::size_t reported_ = 0;
};

}  // namespace ebb::detail

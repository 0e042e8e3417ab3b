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
  explicit Crew(Crew*& holder) : holder_(holder) {}
  Crew(const Crew&) = delete;
  Crew& operator=(const Crew&) = delete;
  ~Crew() { holder_ = nullptr; }

  static Crew& of(Arena& arena);

  /// Any thread may ask, for its own number.
  ThreadArena& member(int number, Arena& first);

  /// Before a region: rewinding the first arena past this point rewinds the members to it.
  void rewind_with(Arena& first);

  [[nodiscard]] std::size_t bytes() const;
  [[nodiscard]] std::uint8_t traces() const;

 private:
  Crew*& holder_;
  std::mutex lock_;
  std::deque<ThreadArena> members_;
};

}  // namespace ebb::detail

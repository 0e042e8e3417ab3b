// Each thread keeps the chunks that its arenas gave back, so a repeated call allocates nothing.
#pragma once

#include <cstddef>
#include <memory_resource>

namespace ebb::detail {

// Chunks start small because a program may hold many contexts. Most have one size, so that any can stand in for
// another.
inline constexpr std::size_t smallest_chunk = 512;
inline constexpr std::size_t usual_chunk = std::size_t{1} << 18;

/// The head of a block whose size is a power of two.
struct alignas(32) Chunk {
  Chunk* previous;
  std::size_t size;
  std::size_t used_before;  ///< Bytes in use in all the previous chunks.
  int pool;                 ///< The TeamPool that it goes back to, or -1.

  char* begin() { return reinterpret_cast<char*>(this + 1); }
  char* end() { return reinterpret_cast<char*>(this) + size; }
};

/// A chunk of at least `size` bytes, head included.
Chunk* take_chunk(std::size_t size);
void give_back_chunk(Chunk* chunk) noexcept;

/// While one exists, the thread takes from a pool for its number in a team. Another thread gives those chunks back, and
/// they should return to the cache that has them.
class TeamPool {
 public:
  explicit TeamPool(int number);
  TeamPool(const TeamPool&) = delete;
  TeamPool& operator=(const TeamPool&) = delete;
  ~TeamPool();

 private:
  int outer_;
};

/// The same pool, for standard containers.
class ChunkResource : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace ebb::detail

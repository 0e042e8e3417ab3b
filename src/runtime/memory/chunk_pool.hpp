// Pools of the memory chunks that arenas are made of. Each thread keeps the chunks that its arenas gave back, so a
// repeated call allocates nothing.
#pragma once

#include <cstddef>
#include <memory_resource>

namespace ebb::detail {

// An arena's chunks start small, because a program may hold many contexts. Most chunks have the usual size, so that any
// one can be reused for another.
inline constexpr std::size_t smallest_chunk = 512;
inline constexpr std::size_t usual_chunk = std::size_t{1} << 18;

/// A long tape takes chunks that hold several huge pages, since a fault for every 4 KiB costs more than the writes.
inline constexpr std::size_t large_chunk = std::size_t{1} << 24;
inline constexpr std::size_t long_tape = 8 * large_chunk;

/// The header of a block whose size is a power of two.
struct alignas(32) Chunk {
  Chunk* previous;
  std::size_t size;
  std::size_t used_before;  ///< Bytes in use in all the previous chunks.
  int pool;                 ///< The number of the TeamPool that the chunk returns to, or -1.

  char* begin() { return reinterpret_cast<char*>(this + 1); }
  char* end() { return reinterpret_cast<char*>(this) + size; }
};

/// Returns a chunk of at least `size` bytes, including its header.
Chunk* take_chunk(std::size_t size);
void give_back_chunk(Chunk* chunk) noexcept;

/// While a TeamPool exists, the thread takes chunks from a pool that belongs to its number in the team. Another thread
/// gives those chunks back, and the pool returns them to the thread whose cache holds them.
class TeamPool {
 public:
  explicit TeamPool(int number);
  TeamPool(const TeamPool&) = delete;
  TeamPool& operator=(const TeamPool&) = delete;
  ~TeamPool();

 private:
  int outer_;
};

/// Lets standard containers allocate from the chunk pool.
class ChunkResource : public std::pmr::memory_resource {
  void* do_allocate(std::size_t bytes, std::size_t alignment) override;
  void do_deallocate(void* memory, std::size_t bytes, std::size_t alignment) override;
  [[nodiscard]] bool do_is_equal(const memory_resource& other) const noexcept override { return this == &other; }
};

}  // namespace ebb::detail

// Each thread keeps the chunks that its arenas gave back, so a repeated call allocates nothing.
#pragma once

#include <cstddef>

namespace ebb::detail {

/// The head of a block whose size is a power of two.
struct alignas(32) Chunk {
  Chunk* previous;
  std::size_t size;
  std::size_t used_before;  ///< Bytes in use in all the previous chunks.

  char* begin() { return reinterpret_cast<char*>(this + 1); }
  char* end() { return reinterpret_cast<char*>(this) + size; }
};

/// A chunk of at least `size` bytes, head included.
Chunk* take_chunk(std::size_t size);
void give_back_chunk(Chunk* chunk) noexcept;

}  // namespace ebb::detail

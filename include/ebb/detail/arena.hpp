// The memory of one derivative call or one context.
#pragma once

#include <cstddef>
#include <cstdint>
#include <utility>

namespace ebb::detail {

/// The kinds of value that have a shadow.
enum class Plane : std::uint8_t { single_precision, double_precision, extended_precision, pointer };

template <class T>
inline constexpr Plane plane_of = Plane::pointer;
template <>
inline constexpr Plane plane_of<float> = Plane::single_precision;
template <>
inline constexpr Plane plane_of<double> = Plane::double_precision;
template <>
inline constexpr Plane plane_of<long double> = Plane::extended_precision;

struct Chunk;
struct HeapShadow;
class ShadowTable;

/// Holds the tape and the shadows. Its chunks come from the calling thread's pool, and go to the
/// pool of the thread that destroys it. An arena that is never used costs nothing.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&& other) noexcept { swap(other); }

  Arena& operator=(Arena&& other) noexcept {
    Arena(std::move(other)).swap(*this);
    return *this;
  }

  ~Arena() {
    if (chunk_ || heap_shadows_ || table_) release();
  }

  /// Memory that lasts until the arena is rewound past it, aligned for a double.
  char* allocate(std::size_t bytes) {
    bytes = (bytes + alignof(double) - 1) & ~(alignof(double) - 1);
    if (__builtin_expect(static_cast<std::size_t>(end_ - next_) < bytes, 0)) grow(bytes);
    return std::exchange(next_, next_ + bytes);
  }

  /// Zeroed memory, aligned for any scalar, and never null.
  char* allocate_shadow(std::size_t bytes);

  [[nodiscard]] char* mark() const { return next_; }

  /// Gives back all that was allocated since `mark`.
  void rewind(char* mark) noexcept;

  /// Zeroed memory that forward mode frees along with its primal. What is left goes with the arena.
  void* allocate_heap_shadow(std::size_t bytes);
  void free_heap_shadow(void* shadow) noexcept;

  /// The shadow of a value in memory that has no shadow of the same shape. It starts at zero.
  void* look_up(const void* address, Plane plane);

  /// Zeroes every adjoint that was looked up by address.
  void clear_looked_up() noexcept;

  [[nodiscard]] std::size_t bytes() const noexcept;

 private:
  void grow(std::size_t bytes);
  void release() noexcept;

  void swap(Arena& other) noexcept {
    std::swap(next_, other.next_);
    std::swap(end_, other.end_);
    std::swap(chunk_, other.chunk_);
    std::swap(heap_shadows_, other.heap_shadows_);
    std::swap(table_, other.table_);
  }

  char* next_ = nullptr;
  char* end_ = nullptr;
  Chunk* chunk_ = nullptr;
  HeapShadow* heap_shadows_ = nullptr;
  ShadowTable* table_ = nullptr;
};

}  // namespace ebb::detail

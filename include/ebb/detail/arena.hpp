// The memory of one derivative call or one context.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ebb/error.hpp>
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

constexpr std::size_t size_of(Plane plane) {
  if (plane == Plane::single_precision) return sizeof(float);
  return plane == Plane::extended_precision ? sizeof(long double) : sizeof(double);
}

/// Where derivatives were left that code with no derivative could pick up and lose.
enum Trace : std::uint8_t { trace_in_globals = 1, trace_in_objects = 2 };

/// Beside the traces, if Arena::combine is to be called; see detail/pattern.hpp.
inline constexpr std::uint8_t records_graph = 4;

class Checkpoints;
struct Chunk;
struct Cleanup;
struct HeapShadow;
class ShadowTable;

/// Holds the tape and the shadows. Its chunks come from the calling thread's pool, and go to the
/// pool of the thread that destroys it. An arena that is never used costs nothing.
///
/// An exported derivative uses its caller's arena, which another release of Ebb may have made. So it
/// relies only on the order of the virtual functions, and on the first four fields.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&& other) noexcept { swap(other); }

  Arena& operator=(Arena&& other) noexcept {
    Arena(std::move(other)).swap(*this);
    return *this;
  }

  // Inlined even on the way to an exception, so that an unused arena vanishes.
  [[gnu::always_inline]] virtual ~Arena() {
    if (chunk_ || heap_shadows_ || table_) release();
  }

  /// Memory that lasts until the arena is rewound past it, aligned for a double.
  char* allocate(std::size_t bytes) {
    bytes = (bytes + alignof(double) - 1) & ~(alignof(double) - 1);
    if (__builtin_expect(static_cast<std::size_t>(end_ - next_) < bytes, 0)) grow(bytes);
    return std::exchange(next_, next_ + bytes);
  }

  /// Zeroed memory, aligned for any scalar, and never null.
  virtual char* allocate_shadow(std::size_t bytes);

  /// Zeroed memory that forward mode frees along with its primal. What is left goes with the arena.
  virtual void* allocate_heap_shadow(std::size_t bytes);
  virtual void free_heap_shadow(void* shadow) noexcept;

  /// The shadow of a value in memory that has no shadow of the same shape. It starts at zero.
  virtual void* look_up(const void* address, Plane plane);

  /// Calls `destroy(object)` when the arena ends, or is rewound past this point.
  virtual void own(void* object, void (*destroy)(void*));

  /// Throws an Error, and remembers it: the differentiated code may catch it and go on.
  [[noreturn]] virtual void fail(const char* problem);

  void repeat_failure() const {
    if (failure_) detail::fail(failure_);
  }

  [[nodiscard]] std::uint8_t traces() const { return traces_; }
  void leave(std::uint8_t traces) { traces_ |= traces; }

  [[nodiscard]] char* mark() const { return next_; }

  /// Gives back all that was allocated since `mark`.
  void rewind(char* mark) noexcept;

  /// Zeroes every adjoint that was looked up by address.
  void clear_looked_up() noexcept;

  [[nodiscard]] std::size_t bytes() const noexcept;

  /// With the snapshots of checkpointed loops: all that counts against ebb::memory_limit.
  [[nodiscard]] std::size_t bytes_with_snapshots() const noexcept;

  /// Names the loop that is taping, for the error if the limit is passed.
  void enter_loop(const char* description) { loop_ = description; }

  /// Records that this many bytes are needed. The error waits until the function has cleaned up after itself.
  void need(std::size_t bytes);

  /// Counts the tapes of a parallel region's threads as its own.
  virtual void count_elsewhere(std::size_t bytes);

  /// Counts a kernel's tape, which the limit does not cover.
  void count_on_device(std::size_t bytes) { elsewhere_ += bytes; }

  /// Throws if the limit has been passed.
  void check_limit() {
    if (chunk_ || needed_ != 0) check_bytes();
  }

  /// The last loop to be checkpointed, unless it has been reversed.
  Checkpoints*& checkpoints() { return checkpoints_; }

 private:
  virtual void grow(std::size_t bytes);

 public:
  /// The union of two sets of inputs. If `crosses`, each input of one has a second derivative with each of the other.
  virtual std::uint64_t combine(std::uint64_t a, std::uint64_t b, bool crosses) noexcept;

 private:
  void release() noexcept;
  void check_bytes();
  void check_room(std::size_t bytes, std::size_t margin);

  void swap(Arena& other) noexcept {
    std::swap(next_, other.next_);
    std::swap(end_, other.end_);
    std::swap(traces_, other.traces_);
    std::swap(loop_, other.loop_);
    std::swap(chunk_, other.chunk_);
    std::swap(heap_shadows_, other.heap_shadows_);
    std::swap(table_, other.table_);
    std::swap(cleanups_, other.cleanups_);
    std::swap(failure_, other.failure_);
    std::swap(checkpoints_, other.checkpoints_);
    std::swap(needed_, other.needed_);
    std::swap(culprit_, other.culprit_);
    std::swap(elsewhere_, other.elsewhere_);
  }

  char* next_ = nullptr;
  char* end_ = nullptr;
  std::uint8_t traces_ = 0;
  const char* loop_ = nullptr;
  Chunk* chunk_ = nullptr;
  HeapShadow* heap_shadows_ = nullptr;
  ShadowTable* table_ = nullptr;
  Cleanup* cleanups_ = nullptr;
  const char* failure_ = nullptr;
  Checkpoints* checkpoints_ = nullptr;
  std::size_t needed_ = 0;         ///< If that is more than the limit.
  const char* culprit_ = nullptr;  ///< The loop that did most to pass it.
  std::size_t elsewhere_ = 0;
};

namespace unseen {

/// `look_up`, for code that may be differentiated. Each kind has its own function, and so its own object in the
/// analysis.
float* slot(Arena& arena, const void* primal, float* kind);
double* slot(Arena& arena, const void* primal, double* kind);
long double* slot(Arena& arena, const void* primal, long double* kind);
void** slot(Arena& arena, const void* primal, void** kind);

}  // namespace unseen

}  // namespace ebb::detail

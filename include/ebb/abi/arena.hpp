// The arena, which holds the memory of one derivative call or one context.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ebb/error.hpp>
#include <utility>

namespace ebb::detail {

/// The kinds of value that have a shadow. The table of shadows by address has a separate plane for each kind.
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

/// Flags that say where derivatives have been stored that code with no derivative could read and so lose.
enum Trace : std::uint8_t { trace_in_globals = 1, trace_in_objects = 2 };

/// This flag, stored with the Trace flags, is set if a pattern sweep must call Arena::combine. See abi/pattern.hpp.
inline constexpr std::uint8_t records_graph = 4;

/// These flags are also stored with the Trace flags. `has_failed` says that an error is waiting to be thrown.
/// `has_no_tape` says that the tape has been dropped, so no reverse sweep may run.
inline constexpr std::uint8_t has_failed = 8;
inline constexpr std::uint8_t has_no_tape = 16;

class Checkpoints;
struct Chunk;
struct Cleanup;
struct HeapShadow;
class Remains;
struct Window;
struct Windows;

/// Holds the tape and the shadows. Its chunks come from the calling thread's pool, and go to the pool of the thread
/// that destroys it. An arena that is never used costs nothing.
///
/// An exported derivative uses its caller's arena, which another release of Ebb may have made. So the derivative relies
/// only on the order of the virtual functions, and on the first four fields. A library of an earlier release may also
/// make an arena for the program's runtime, so the size stays the same too.
///
/// An error in generated code is only reported to the arena. The function runs on to its end, so that it frees and
/// unlocks what it would have, and the request then throws. A tape that grows too large is dropped on the way.
class Arena {
 public:
  Arena() = default;
  Arena(Arena&& other) noexcept { swap(other); }

  Arena& operator=(Arena&& other) noexcept {
    Arena(std::move(other)).swap(*this);
    return *this;
  }

  // The destructor is inlined even in exception cleanups, so that the optimiser can remove an unused arena.
  [[gnu::always_inline]] virtual ~Arena() {
    if (chunk_ || heap_shadows_ || table_ || remains_) release();
  }

  /// Returns memory, aligned for a double, that lasts until the arena is rewound past it.
  char* allocate(std::size_t bytes) {
    bytes = rounded_up(bytes);
    return __builtin_expect(has_room(bytes), 1) ? take(bytes) : allocate_slowly(bytes);
  }

  /// Allocates memory that only a reverse sweep reads. Once the tape is dropped, this memory does not keep its
  /// contents.
  char* allocate_tape(std::size_t bytes) {
    bytes = rounded_up(bytes);
    return __builtin_expect(has_room(bytes), 1) ? take(bytes) : allocate_tape_slowly(bytes);
  }

  /// Returns zeroed memory that is aligned for any scalar, and is never null.
  virtual char* allocate_shadow(std::size_t bytes);

  /// Returns a zeroed shadow that forward mode frees along with its primal. The arena frees any that remain.
  virtual void* allocate_heap_shadow(std::size_t bytes);
  virtual void free_heap_shadow(void* shadow) noexcept;

  /// Returns the shadow of a value whose memory has no shadow of the same shape. The shadow starts at zero, and
  /// stays where it is from then on.
  virtual void* look_up(const void* address, Plane plane);

  /// Calls `destroy(object)` when the arena ends, or is rewound past this point.
  virtual void own(void* object, void (*destroy)(void*));

  /// Keeps the first error, which the request throws once the function has returned.
  void report(const char* problem) noexcept;

  /// Reports an error and throws it at once, for use where the function cannot go on. The throw skips the function's
  /// cleanups, unless the plain function could throw at the same place.
  [[noreturn]] virtual void fail(const char* problem);

  /// Throws the error that is waiting, if there is one.
  void repeat_failure() {
    if (failure_) throw_failure();
  }

  [[nodiscard]] bool has_error() const { return (traces_ & has_failed) != 0; }
  [[nodiscard]] bool has_tape() const { return (traces_ & has_no_tape) == 0; }

  /// Drops the tape, and keeps the exception that is being handled as the error.
  void drop_tape_for_exception();

  [[nodiscard]] std::uint8_t traces() const { return traces_; }
  void leave(std::uint8_t traces) { traces_ |= traces; }

  [[nodiscard]] char* mark() const { return next_; }

  /// Frees everything that was allocated since `mark`.
  void rewind(char* mark) noexcept;

  /// Zeroes every adjoint that was looked up by address.
  void clear_looked_up() noexcept;

  [[nodiscard]] std::size_t bytes() const noexcept;

  /// Returns `bytes()` plus the snapshots of checkpointed loops, which is all that counts against ebb::memory_limit.
  [[nodiscard]] std::size_t bytes_with_snapshots() const noexcept;

  /// Names the loop that is being taped, for the error message if the limit is exceeded.
  void enter_loop(const char* description) { loop_ = description; }

  /// Records that this many bytes are needed. The error waits until the function has cleaned up after itself.
  void need(std::size_t bytes);

  /// Counts the tapes of a parallel region's threads as part of this arena.
  virtual void count_elsewhere(std::size_t bytes);

  /// Counts a kernel's tape, which the limit does not cover.
  void count_on_device(std::size_t bytes) { elsewhere_ += bytes; }

  /// Throws if the limit has been passed, or an error is waiting.
  void check_limit() {
    if (chunk_ || needed_ != 0 || failure_) check_bytes();
  }

  /// Returns the most recently checkpointed loop that has not yet been reversed.
  Checkpoints*& checkpoints() { return checkpoints_; }

  /// Returns whether the steps of a checkpointed loop are running, for the first time or in a replay.
  [[nodiscard]] bool runs_checkpointed_steps() const;

 protected:
  virtual void grow(std::size_t bytes);

 public:
  /// Returns the union of two sets of inputs. If `crosses` is set, each input in `a` also has a second derivative with
  /// each input in `b`.
  virtual std::uint64_t combine(std::uint64_t a, std::uint64_t b, bool crosses) noexcept;

  // An earlier release's arena lacks the next three virtual functions. That is safe, because they are called only after
  // the tape is dropped, and such an arena never drops its tape.

  /// Frees a shadow whose primal is gone, if it was allocated after the tape was dropped.
  virtual void drop_shadow(void* shadow) noexcept;

 private:
  virtual char* allocate_spare(std::size_t bytes);
  virtual char* allocate_waste(std::size_t bytes);

 public:
  // Exported derivatives use no windows (windows.hpp), because an earlier release's arena has none.

  /// Returns a window that shows the whole range, or a closed one. It may move shadows, and close other windows.
  virtual Window open_window(const void* begin, std::size_t bytes, Plane plane);

  /// The result is null until the first look-up.
  [[nodiscard]] Windows* windows() const { return table_; }

 private:
  static std::size_t rounded_up(std::size_t bytes) { return (bytes + alignof(double) - 1) & ~(alignof(double) - 1); }
  [[nodiscard]] bool has_room(std::size_t bytes) const { return static_cast<std::size_t>(end_ - next_) >= bytes; }
  char* take(std::size_t bytes) { return std::exchange(next_, next_ + bytes); }
  char* allocate_slowly(std::size_t bytes);
  char* allocate_tape_slowly(std::size_t bytes);
  bool make_room(std::size_t bytes);
  Remains& remains();
  void remember(const char* problem);
  void drop_tape(const char* problem);
  [[noreturn]] void throw_failure();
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
    std::swap(elsewhere_, other.elsewhere_);
    std::swap(remains_, other.remains_);
  }

  char* next_ = nullptr;
  char* end_ = nullptr;
  std::uint8_t traces_ = 0;
  const char* loop_ = nullptr;
  Chunk* chunk_ = nullptr;
  HeapShadow* heap_shadows_ = nullptr;
  Windows* table_ = nullptr;  ///< The runtime's ShadowTable.
  Cleanup* cleanups_ = nullptr;
  const char* failure_ = nullptr;
  Checkpoints* checkpoints_ = nullptr;
  std::size_t needed_ = 0;  ///< The number of bytes needed, if that exceeds the limit.
  Remains* remains_ = nullptr;
  std::size_t elsewhere_ = 0;
};

/// The functions in `unseen` are opaque: they are compiled into the runtime, so the plugin never sees their bodies.
namespace unseen {

/// Calls `look_up` for code that may itself be differentiated. Each kind of value has its own overload, so that the
/// analysis gives each kind a separate memory object.
float* slot(Arena& arena, const void* primal, float* kind);
double* slot(Arena& arena, const void* primal, double* kind);
long double* slot(Arena& arena, const void* primal, long double* kind);
void** slot(Arena& arena, const void* primal, void** kind);

}  // namespace unseen

}  // namespace ebb::detail

// The functions that generated code calls to tape a loop record by record, and to checkpoint it.
#pragma once

#include <cstring>
#include <ebb/abi/arena.hpp>

namespace ebb::detail {

/// The position in the tape of a loop whose length is not known when it starts. The loop's records lie in segments of
/// growing size, and each segment begins with the cursor of the previous one.
struct Cursor {
  char* begin;
  char* next;
  char* end;
};

/// Starts the segment after `full`, with room for `records` records. Zero selects the default number.
Cursor add_segment(Arena& arena, Cursor full, std::size_t record_bytes, std::size_t records = 0);

/// The fields at the start of a time loop's state.
struct Progress {
  std::int64_t step;  ///< The number of iterations that have run.
  std::int64_t exit;  ///< The exit that was taken, counting from one. It is zero while the loop runs.
};

/// Runs a time loop from `state` until step `until`, or to its end.
using Sweep = void(const void* invariants, void* state, Arena& arena, Cursor& cursor, std::int64_t until);

/// A loop that can be checkpointed.
struct TimeLoop {
  Sweep* advance;  ///< Runs steps without a tape, whereas `record` tapes them.
  Sweep* record;
  const char* description;
  std::size_t state_bytes;
  std::size_t record_bytes;
  bool is_followed;       ///< Set if a later loop needs a share of the memory.
  bool is_bound_by_tape;  ///< Set if the steps are faster when their tape stays in the cache.
  bool is_cheap;          ///< Set if running the loop again costs less than a tape that does not fit in the cache.
  /// Set if the loop keeps taping while the limit allows. A replay would call a user's rule again, or may turn out to
  /// be impossible.
  bool is_last_resort;
  bool fears_frees;  ///< Set if a later exported derivative could free memory that the replays need.
};

/// The position of one run of a time loop.
struct Stretch {
  std::int64_t step;
  std::int64_t last;   ///< The index of the last iteration, or -1 if it is not known.
  std::size_t* start;  ///< Holds the arena's size in bytes at step zero.
};

/// Adds a segment for more steps, or returns `full` itself if the rest of the loop is to be checkpointed.
Cursor add_steps(Arena& arena, Cursor full, const TimeLoop& loop, Stretch stretch);

/// Runs the rest of the loop, with snapshots in place of a tape.
void run_with_checkpoints(Arena& arena, Cursor taped, const TimeLoop& loop, Stretch stretch, const void* invariants,
                          void* state);

/// Returns the records that precede the segment at `begin`. It replays the loop if they are missing.
Cursor earlier_steps(Arena& arena, const char* begin);

/// A call of `free` or `operator delete`.
struct Release {
  void (*function)(void*, std::size_t, std::size_t);
  void* block;
  std::size_t second;
  std::size_t third;

  void carry_out() const { function(block, second, third); }
};

/// A cache of the bytes that the current undo log has met. A loop that scatters writes the same places in every step,
/// and the cache spares it a search of the log.
struct MetLines {
  static constexpr std::size_t line_bytes = 64;

  struct Line {
    std::uintptr_t number;
    std::uint64_t bytes;  ///< One bit for each byte.
  };

  Line* lines;
  std::size_t index_mask;
};

/// A temporary of at least this size passes its shadow on to the next one. A smaller shadow costs less than finding it.
inline constexpr std::size_t smallest_spare_shadow = 1024;

/// Offers a release to the checkpoints, and returns true if they keep the block, so that the caller must not free it.
bool defer(Arena& arena, const Release& release);

/// Adds a number that a rule has given to a checksum, which must come out the same in each replay.
void digest(double number);

namespace support {

inline void enter_loop(Arena& arena, const char* description) { arena.enter_loop(description); }
inline void check_limit(Arena& arena) { arena.check_limit(); }

/// Allocates tape arrays. Long arrays start on a cache line, because a vector that straddles two costs twice as much.
inline char* allocate_arrays(Arena& arena, std::size_t bytes) {
  constexpr std::size_t line = 64;
  constexpr std::size_t long_arrays = 512;
  const std::size_t slack = bytes < long_arrays ? 0 : line - 1;
  char* room = arena.allocate_tape(bytes + slack);
  return room + (-reinterpret_cast<std::uintptr_t>(room) & slack);
}

inline char* next_record(Arena& arena, Cursor& cursor, std::size_t bytes) {
  if (__builtin_expect(cursor.next == cursor.end, 0)) cursor = add_segment(arena, cursor, bytes);
  return std::exchange(cursor.next, cursor.next + bytes);
}

inline char* previous_record(Arena& /*arena*/, Cursor& cursor, std::size_t bytes) {
  if (__builtin_expect(cursor.next == cursor.begin, 0))
    std::memcpy(&cursor, cursor.begin - sizeof cursor, sizeof cursor);
  return cursor.next -= bytes;
}

/// Makes room for a time loop's next record, unless the loop is to be checkpointed from here on.
inline bool goes_on_taping(Arena& arena, Cursor& cursor, const TimeLoop& loop, std::int64_t step, std::int64_t last,
                           std::size_t* start) {
  if (__builtin_expect(cursor.next != cursor.end, 1)) return true;
  cursor = add_steps(arena, cursor, loop, {step, last, start});
  return cursor.next != cursor.end;
}

inline char* next_step(Cursor& cursor, std::size_t bytes) { return std::exchange(cursor.next, cursor.next + bytes); }

inline void hand_over(Arena& arena, Cursor& cursor, const TimeLoop& loop, std::int64_t step, std::int64_t last,
                      std::size_t* start, const void* invariants, void* state) {
  run_with_checkpoints(arena, std::exchange(cursor, {}), loop, {step, last, start}, invariants, state);
}

inline char* previous_step(Arena& arena, Cursor& cursor, std::size_t bytes) {
  if (__builtin_expect(cursor.next == cursor.begin, 0)) cursor = earlier_steps(arena, cursor.begin);
  return cursor.next -= bytes;
}

/// Returns true if a replay may need the block, in which case it is kept and the caller must not free it.
inline bool defers(Arena& arena, void (*function)(void*, std::size_t, std::size_t), void* block, std::size_t second,
                   std::size_t third) {
  return __builtin_expect(arena.checkpoints() != nullptr, 0) && defer(arena, {function, block, second, third});
}

// The remaining functions are called only within a Sweep, and act on the one that the calling thread is running.

/// Returns whether these iterations have run before.
bool replays();

/// Announces an operation that no replay can repeat. `what` is a clause that names its line.
void cannot_replay(const char* what);

/// Logs a value from outside, or in a replay overwrites it with the logged one.
void remember(void* value, std::size_t bytes);

/// Announces a write before it happens, so that it can be undone.
void watch(void* memory, std::size_t bytes);

/// Returns null if the undo log already has all that these steps write.
const MetLines* met_lines();

/// Does what `watch` does, for a value that is shorter than a line.
void watch_new_value(void* memory, std::size_t bytes);

inline void watch_value(const MetLines* met, void* memory, std::size_t bytes) {
  if (!met) return;
  const auto address = reinterpret_cast<std::uintptr_t>(memory);
  const MetLines::Line& line = met->lines[(address / MetLines::line_bytes) & met->index_mask];
  const std::uint64_t missing = ~(line.bytes >> (address % MetLines::line_bytes)) & ((std::uint64_t{1} << bytes) - 1);
  if (__builtin_expect(((line.number ^ (address / MetLines::line_bytes)) | missing) != 0, 0))
    watch_new_value(memory, bytes);
}

/// Does the same for an address that seldom changes. `latest` is the one that this place in the code last watched.
inline void watch_unless_latest(const MetLines* met, void*& latest, void* memory, std::size_t bytes) {
  if (__builtin_expect(memory != latest, 0)) watch_value(met, latest = memory, bytes);
}

/// Says that the reverse sweep itself undoes a write, and relies on that.
void stays_undone(void* memory, std::size_t bytes);

/// Says that some memory is new, so that writes to it need not be undone.
void is_new(void* memory, std::size_t bytes);

/// Is called after an allocation, which a replay skips. Returns the block to use.
void* allocated(void* block, std::size_t bytes, std::size_t alignment, std::size_t zeroes);

/// Does the same for a block that `realloc` may copy. It copies all usable bytes, so a replay needs as many.
void* allocated_to_resize(void* block, std::size_t bytes, std::size_t alignment, std::size_t zeroes);

/// Stands for `malloc_usable_size`.
std::size_t usable_size(void* block);

/// Returns the shadow of the block that `allocated` last returned. `is_reusable` says that it may pass from one
/// temporary to the next, as that of `allocate_reusable_shadow` does.
void* shadow_of_allocated(std::size_t bytes, std::size_t is_reusable);

/// Does within a Sweep what `defers` does outside one.
bool keeps(void (*function)(void*, std::size_t, std::size_t), void* block, std::size_t second, std::size_t third);

}  // namespace support
}  // namespace ebb::detail

// Decides when a time loop switches from taping to checkpoints, and connects generated code to those checkpoints.
//
// A loop starts by taping as usual. Whenever it needs more records, `add_steps` estimates the whole tape from the bytes
// per step so far. If that will not fit, it adds no records, and the loop calls `run_with_checkpoints`.
#include <malloc.h>

#include <new>

#include "runtime/checkpoints/checkpoints.hpp"

namespace ebb::detail {
namespace {

/// A loop that is cheap to run again is checkpointed even within the memory limit, if its tape would exceed this many
/// times `cached_tape` and a step tapes at least `large_step` bytes.
constexpr std::size_t caches_worth_taping = 4;
/// Beside a step with this much tape, a snapshot's bookkeeping does not matter.
constexpr std::size_t large_step = std::size_t{1} << 15;

/// A loop of unknown length tapes at most 1/4 of its share of the limit, and leaves the rest for checkpoints. It
/// leaves only 1/4 if checkpoints are its last resort.
constexpr std::size_t online_fraction = 4;

/// The tape is measured again when it has grown by this factor, or by this fraction of its allowance.
constexpr std::size_t growth_between_checks = 8;

std::size_t bytes_per_step(const Arena& arena, const Stretch& stretch) {
  return 1 + ((arena.bytes_with_snapshots() - *stretch.start) / stretch.step);
}

}  // namespace

Cursor add_steps(Arena& arena, Cursor full, const TimeLoop& loop, Stretch stretch) {
  if (!arena.has_tape()) return add_segment(arena, full, loop.record_bytes);
  if (stretch.step == 0) {
    *stretch.start = arena.bytes_with_snapshots();
    return add_segment(arena, full, loop.record_bytes, 1);
  }
  const std::size_t per_step = bytes_per_step(arena, stretch);
  std::size_t allowed = share_of_limit(arena, loop, *stretch.start, per_step) - *stretch.start;
  if (stretch.last < 0) allowed = allowed / online_fraction * (loop.is_last_resort ? online_fraction - 1 : 1);
  if (loop.is_cheap && per_step >= large_step) allowed = std::min(allowed, caches_worth_taping * cached_tape);
  const std::size_t affordable = allowed / per_step;
  const auto steps = static_cast<std::size_t>(std::max(stretch.step, stretch.last)) + 1;
  // After one small step the estimate is too high, because it includes the first segment's header.
  if (steps > affordable && (stretch.step > 1 || per_step > large_step)) return full;
  const auto done = static_cast<std::size_t>(stretch.step);
  std::size_t records = std::min(growth_between_checks * done, 1 + (affordable / growth_between_checks));
  if (stretch.last >= 0) records = std::min(records, steps - done);
  return add_segment(arena, full, loop.record_bytes, records);
}

void run_with_checkpoints(Arena& arena, Cursor taped, const TimeLoop& loop, Stretch stretch, const void* invariants,
                          void* state) {
  const std::size_t per_step = bytes_per_step(arena, stretch);
  void* room = arena.allocate_shadow(sizeof(Checkpoints));
  (new (room) Checkpoints(arena, loop, invariants, taped, per_step))->run(state, stretch);
}

Cursor earlier_steps(Arena& arena, const char* begin) {
  Cursor cursor{};
  if (begin) std::memcpy(&cursor, begin - sizeof cursor, sizeof cursor);
  return cursor.begin ? cursor : arena.checkpoints()->earlier_records();
}

bool defer(Arena& arena, const Release& release) { return arena.has_tape() && arena.checkpoints()->keeps(release); }

void digest(double number) { Checkpoints::sweeping().digest(number); }

void support::cannot_replay(const char* what) { Checkpoints::sweeping().meet_obstacle(what); }

bool support::replays() { return Checkpoints::sweeping().replays(); }

void support::remember(void* value, std::size_t bytes) { Checkpoints::sweeping().remember(value, bytes); }

void support::watch(void* memory, std::size_t bytes) {
  Checkpoints::sweeping().meet(static_cast<char*>(memory), bytes, true);
}

const MetLines* support::met_lines() { return Checkpoints::sweeping().met_lines(); }

void support::watch_new_value(void* memory, std::size_t bytes) {
  Checkpoints::sweeping().meet_value(static_cast<char*>(memory), bytes);
}

void support::stays_undone(void* memory, std::size_t bytes) {
  Checkpoints::sweeping().left_undone().ignore(static_cast<char*>(memory), bytes);
}

void support::is_new(void* memory, std::size_t bytes) {
  Checkpoints::sweeping().meet(static_cast<char*>(memory), bytes, false);
}

void* support::allocated(void* block, std::size_t bytes, std::size_t alignment, std::size_t zeroes) {
  block = Checkpoints::sweeping().allocated(block, bytes, alignment);
  return zeroes != 0 && replays() ? std::memset(block, 0, bytes) : block;
}

void* support::allocated_to_resize(void* block, std::size_t bytes, std::size_t alignment, std::size_t zeroes) {
  if (!replays()) bytes = malloc_usable_size(block);
  remember(&bytes, sizeof bytes);
  return allocated(block, bytes, alignment, zeroes);
}

std::size_t support::usable_size(void* block) {
  const std::size_t bytes = Checkpoints::sweeping().size_of(block);
  return bytes != 0 ? bytes : malloc_usable_size(block);
}

void* support::shadow_of_allocated(std::size_t bytes, std::size_t is_reusable) {
  return Checkpoints::sweeping().shadow_of_allocated(bytes, is_reusable != 0);
}

bool support::keeps(void (*function)(void*, std::size_t, std::size_t), void* block, std::size_t second,
                    std::size_t third) {
  return Checkpoints::sweeping().keeps({function, block, second, third});
}

}  // namespace ebb::detail

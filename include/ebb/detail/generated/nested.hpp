// The functions that a derivative calls when it is itself being differentiated.
//
// `nested_f` stands for the support function `f`. It moves numbers and pointers in plain C++, which the outer
// derivative can see. The opaque functions in `unseen` move neither, and src/model/own_runtime.cpp says what they do.
#pragma once

#include <cstring>
#include <ebb/abi/foreign.hpp>
#include <ebb/abi/jobs.hpp>
#include <ebb/abi/loops.hpp>

namespace ebb::detail {
namespace unseen {

char* allocate(Arena& arena, std::size_t bytes);
char* allocate_zeroed(Arena& arena, std::size_t bytes);

/// Returns whether the arena has zeroed the slot since the last such query.
bool is_fresh(Arena& arena, const void* slot, Plane plane);

/// Returns the flag that such a query sets.
bool& is_used(Arena& arena, const void* slot, Plane plane);

char* mark(const Arena& arena) noexcept;
void rewind(Arena& arena, char* mark) noexcept;
void check_limit(Arena& arena);
void own(Arena& arena, void* object, void (*destroy)(void*));

/// Makes the checks of `call_foreign`, for a target whose export would have these facts.
void enter_export(Arena& arena, const ForeignCall& call, const Export& facts, ArgumentSet present);

/// Reports an error unless the call needs no derivative.
void enter_plain(Arena& arena, const ForeignCall& call, const void* target, ArgumentSet present);

/// Makes the checks of `enter_export` for a target marked EBB_TWICE_DIFFERENTIABLE. Returns its derivative, or null.
const void* enter_twice(Arena& arena, const ForeignCall& call, const void* target, ArgumentSet present);

}  // namespace unseen

template <class T>
T* nested_slot(Arena& arena, const void* primal) {
  T* slot = unseen::slot(arena, primal, static_cast<T*>(nullptr));
  // The store clears what the outer derivative kept for an earlier use of this memory.
  if (unseen::is_fresh(arena, static_cast<const void*>(slot), plane_of<T>)) *slot = T();
  return slot;
}

/// One end of a raw copy.
struct NestedSide {
  const char* primal;
  char* shadow;
  bool looks_up;

  [[nodiscard]] bool exists() const { return shadow || looks_up; }

  template <class T>
  T& at(Arena& arena, std::int64_t offset) const {
    return shadow || !looks_up ? *reinterpret_cast<T*>(shadow + offset) : *nested_slot<T>(arena, primal + offset);
  }
};

/// The part of a copy that one Run describes: `count` values at `offset`, and again every `period` bytes.
struct NestedRun {
  std::int64_t offset;
  std::int64_t count;
  std::int64_t period;
  std::int64_t bytes;

  template <class T, class Use>
  void for_each(bool ascending, const Use& use) const {
    constexpr auto size = static_cast<std::int64_t>(sizeof(T));
    const std::int64_t rounds = period == 0 ? 1 : (bytes + period - 1) / period;
    for (std::int64_t round = 0; round < rounds; ++round)
      for (std::int64_t i = 0; i < count; ++i) {
        const std::int64_t place =
            offset + ((ascending ? round : rounds - 1 - round) * period) + ((ascending ? i : count - 1 - i) * size);
        if (place + size <= bytes) use(place);
      }
  }
};

template <class T>
void nested_copy(Arena& arena, const NestedRun& run, const NestedSide& to, const NestedSide& from, bool backwards) {
  if (!to.exists()) return;
  const bool is_dense = run.offset == 0 && run.count * static_cast<std::int64_t>(sizeof(T)) == run.period;
  const bool is_above = to.shadow && from.shadow ? to.shadow > from.shadow : to.primal > from.primal;
  if (is_dense && !from.exists() && (to.shadow || !to.looks_up)) {
    std::memset(to.shadow, 0, run.bytes);
  } else if (!from.exists()) {
    run.for_each<T>(true, [&](std::int64_t place) { to.at<T>(arena, place) = T(); });
  } else if (is_dense && !backwards && (to.shadow || !to.looks_up) && (from.shadow || !from.looks_up)) {
    std::memmove(to.shadow, from.shadow, run.bytes);
  } else if (!backwards) {
    run.for_each<T>(!is_above, [&](std::int64_t place) { to.at<T>(arena, place) = from.at<T>(arena, place); });
  } else if constexpr (!std::is_pointer_v<T>) {
    run.for_each<T>(is_above, [&](std::int64_t place) {
      const T adjoint = std::exchange(to.at<T>(arena, place), 0);
      from.at<T>(arena, place) += adjoint;
    });
  }
}

namespace support {

inline char* nested_allocate(Arena& arena, std::size_t bytes) { return unseen::allocate(arena, bytes); }
inline char* nested_allocate_arrays(Arena& arena, std::size_t bytes) { return unseen::allocate(arena, bytes); }
inline char* nested_allocate_shadow(Arena& arena, std::size_t bytes) { return unseen::allocate_zeroed(arena, bytes); }
inline char* nested_allocate_block_shadow(Arena& arena, std::size_t bytes) {
  return unseen::allocate_zeroed(arena, bytes);
}

/// The outer derivative treats these two functions as `calloc` and `free`, and passes its own arena as `owner`.
void* allocate_tangents(std::size_t bytes, std::size_t count, Arena* owner);
void free_tangents(void* tangents) noexcept;

inline void* nested_allocate_heap_shadow(Arena& /*arena*/, std::size_t bytes) {
  return allocate_tangents(bytes, 1, nullptr);
}
inline void nested_free_heap_shadow(Arena& /*arena*/, void* shadow) { free_tangents(shadow); }

inline char* nested_mark(const Arena& arena) { return unseen::mark(arena); }
inline void nested_rewind(Arena& arena, char* mark) { unseen::rewind(arena, mark); }
inline void nested_check_limit(Arena& arena) { unseen::check_limit(arena); }

/// Each record starts with the address of the previous record.
inline char* nested_next_record(Arena& arena, Cursor& cursor, std::size_t bytes) {
  char* record = unseen::allocate(arena, sizeof(char*) + bytes);
  *reinterpret_cast<char**>(record) = std::exchange(cursor.next, record);
  return record + sizeof(char*);
}

inline char* nested_previous_record(Arena& /*arena*/, Cursor& cursor, std::size_t /*bytes*/) {
  return std::exchange(cursor.next, *reinterpret_cast<char**>(cursor.next)) + sizeof(char*);
}

inline void* nested_look_up(Arena& arena, void* shadow, const void* primal, Plane plane, std::size_t /*lanes*/) {
  if (shadow) return shadow;
  if (plane == Plane::single_precision) return nested_slot<float>(arena, primal);
  if (plane == Plane::double_precision) return nested_slot<double>(arena, primal);
  if (plane == Plane::extended_precision) return nested_slot<long double>(arena, primal);
  return static_cast<void*>(nested_slot<void*>(arena, primal));
}

/// Does the work of `copy_shadows` for one Run, or that of `copy_adjoints_back` if `backwards` is set.
inline void nested_copy_run(Arena& arena, Plane plane, bool backwards, std::int64_t offset, std::int64_t count,
                            std::int64_t period, std::int64_t bytes, const char* target, char* target_shadow,
                            bool looks_up_target, const char* source, char* source_shadow, bool looks_up_source) {
  const NestedRun run{offset, count, period, bytes};
  const NestedSide to{target, target_shadow, looks_up_target};
  const NestedSide from{source, source_shadow, looks_up_source};
  if (plane == Plane::single_precision) nested_copy<float>(arena, run, to, from, backwards);
  if (plane == Plane::double_precision) nested_copy<double>(arena, run, to, from, backwards);
  if (plane == Plane::extended_precision) nested_copy<long double>(arena, run, to, from, backwards);
  if (plane == Plane::pointer) nested_copy<void*>(arena, run, to, from, backwards);
}

// The threads of a region share the inner derivative's arena. One of them may be clearing a slot that another reads, so
// they take these functions instead.

inline void* nested_look_up_in_team(Arena& arena, void* shadow, const void* primal, Plane plane, std::size_t lanes) {
  if (shadow) return shadow;
  lock_atomics();
  void* slot = nested_look_up(arena, nullptr, primal, plane, lanes);
  unlock_atomics();
  return slot;
}

inline void nested_copy_run_in_team(Arena& arena, Plane plane, bool backwards, std::int64_t offset, std::int64_t count,
                                    std::int64_t period, std::int64_t bytes, const char* target, char* target_shadow,
                                    bool looks_up_target, const char* source, char* source_shadow,
                                    bool looks_up_source) {
  const bool uses_table = (looks_up_target && !target_shadow) || (looks_up_source && !source_shadow);
  if (uses_table) lock_atomics();
  nested_copy_run(arena, plane, backwards, offset, count, period, bytes, target, target_shadow, looks_up_target, source,
                  source_shadow, looks_up_source);
  if (uses_table) unlock_atomics();
}

/// The outer derivative notes the barrier itself.
inline std::size_t nested_note_barrier(Arena& /*arena*/, const char* /*place*/) { return 0; }

inline void nested_enter_export(Arena& arena, const ForeignCall& call, const Export& facts, ArgumentSet present) {
  unseen::enter_export(arena, call, facts, present);
}
inline void nested_enter_plain(Arena& arena, const ForeignCall& call, const void* target, ArgumentSet present) {
  unseen::enter_plain(arena, call, target, present);
}
inline const void* nested_enter_twice(Arena& arena, const ForeignCall& call, const void* target, ArgumentSet present) {
  return unseen::enter_twice(arena, call, target, present);
}

}  // namespace support
}  // namespace ebb::detail

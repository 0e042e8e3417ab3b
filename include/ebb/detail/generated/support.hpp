// The functions that generated code calls. The plugin finds them by name.
#pragma once

#include <cstddef>
#include <cstdint>
#include <ebb/abi/environment.hpp>
#include <ebb/abi/failure.hpp>
#include <ebb/abi/foreign.hpp>
#include <ebb/abi/jobs.hpp>
#include <ebb/abi/loops.hpp>
#include <ebb/abi/overlaps.hpp>
#include <ebb/abi/pattern.hpp>
#include <ebb/abi/probes.hpp>
#include <ebb/abi/windows.hpp>
#include <ebb/abi/witness.hpp>
#include <ebb/detail/generated/nested.hpp>
#include <ebb/detail/generated/replacements.hpp>

namespace ebb::detail {

/// Neighbouring values of one plane within a raw copy or fill.
struct Run {
  std::int64_t offset;
  std::int64_t count;
  Plane plane;
  bool moved;  ///< If it is false, the source holds nothing active there, and the shadow becomes zero.
};

/// The typed content of a raw copy or fill: `leading` runs that occur once, then `repeating` runs that recur every
/// `period` bytes.
struct CopyPattern {
  const Run* runs;
  std::int64_t leading;
  std::int64_t repeating;
  std::int64_t period;
  bool look_up_target;  ///< If set, a null shadow means "look it up by address", and otherwise "there is none".
  bool look_up_source;
  std::uint8_t lanes;
  bool uses_windows;  ///< The patterns of release 0.1.0 have a zero here, as padding.
};

/// Returns the address under which a value's tangents or adjoints are looked up. They lie side by side in the table.
inline const void* stretched(const void* primal, Plane plane, std::size_t lanes) {
  const auto address = reinterpret_cast<std::uintptr_t>(primal);
  const std::uintptr_t misalignment = address & (size_of(plane) - 1);
  const std::uintptr_t key = ((address - misalignment) * lanes) + misalignment;
  return reinterpret_cast<const void*>(key);  // NOLINT(performance-no-int-to-ptr)
}

class Pairings;

namespace support {

inline char* allocate(Arena& arena, std::size_t bytes) { return arena.allocate_tape(bytes); }
inline char* allocate_shadow(Arena& arena, std::size_t bytes) { return arena.allocate_shadow(bytes); }
inline char* allocate_block_shadow(Arena& arena, std::size_t bytes) { return arena.allocate_shadow(bytes); }
inline void* allocate_heap_shadow(Arena& arena, std::size_t bytes) { return arena.allocate_heap_shadow(bytes); }
inline void free_heap_shadow(Arena& arena, void* shadow) {
  if (shadow) arena.free_heap_shadow(shadow);
}

char* take_spare_shadow(Arena& arena, std::size_t bytes);
void keep_spare_shadow(Arena& arena, void* shadow);

/// Allocates the shadow of a block that holds no pointers, and that `reuse_shadow` may later pass on to another.
inline char* allocate_reusable_shadow(Arena& arena, std::size_t bytes) {
  return bytes < smallest_spare_shadow ? arena.allocate_shadow(bytes) : take_spare_shadow(arena, bytes);
}

/// The spare shadows are listed in the table, so an arena without windows has none.
inline void reuse_shadow(Arena& arena, void* shadow) {
  if (shadow && arena.windows() && arena.has_tape()) keep_spare_shadow(arena, shadow);
}

/// Allocates a shadow on the heap, or returns null if it is small enough for the stack.
inline void* allocate_large_shadow(Arena& arena, std::size_t bytes, std::size_t most_on_stack) {
  return bytes > most_on_stack ? arena.allocate_heap_shadow(bytes) : nullptr;
}

/// Puts off a call of `free` or `operator delete` until the arena ends.
void free_later(Arena& arena, void (*function)(void*, std::size_t, std::size_t), void* block, std::size_t second,
                std::size_t third);

/// Returns `data`, which Kokkos has just allocated. `record` holds its reference count.
void* note_allocation(void* data, std::size_t bytes, void* record) noexcept;

inline char* mark(const Arena& arena) { return arena.mark(); }
inline void rewind(Arena& arena, char* mark) { arena.rewind(mark); }

inline void* look_up(Arena& arena, void* shadow, const void* primal, Plane plane, std::size_t lanes) {
  return shadow ? shadow : arena.look_up(stretched(primal, plane, lanes), plane);
}

/// Throws an error because the indirect call at `place` has a target that was not differentiated.
void unknown_target(Arena& arena, const char* place);

inline void check_target(Arena& arena, bool is_unknown, const char* place) {
  if (is_unknown) unknown_target(arena, place);
}

/// Reports that an integer operation at `place` changed the bits of a number in a way that has no derivative.
void partial_mask(Arena& arena, const char* place);

inline void check_mask(Arena& arena, bool is_partial, const char* place) {
  if (is_partial) partial_mask(arena, place);
}

/// Reports that the code at `place` has no derivative that Ebb could give at this point.
void no_derivative(Arena& arena, const char* place, const char* problem);

inline void check_derivative(Arena& arena, bool fails, const char* place, const char* problem) {
  if (fails) no_derivative(arena, place, problem);
}

/// Reports that an adjoint at `place` is NaN or infinite. `arrived` says that the adjoint was so before it reached that
/// line.
void bad_adjoint(Arena& arena, bool arrived, const char* place);

inline void check_adjoint(Arena& arena, bool arrived_bad, bool is_bad, const char* place) {
  if (is_bad) bad_adjoint(arena, arrived_bad, place);
}

/// Logs the product of a variable's value and its adjoint.
void add_rounding(const char* name, const char* place, double adjoint, double value, double epsilon);

/// Runs the forward derivative of `target`, or its primal half. Returns a Pullback, or null.
void* call_foreign(Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                   void* const* shadows);

void propagate_foreign(const Pullback* pullback, Arena& arena);

/// Reports an error if a function with no derivative, called at `place`, could read an active global.
void require_passive_globals(Arena& arena, const char* place, const char* name);

/// Copies in the seeds of the arguments that are copied in and out. It runs at the *turn* between a gradient's sweeps.
void turn(Arena& arena, Pairings& pairings);

/// target_shadow = source_shadow, as memmove would do it.
void copy_shadows(Arena& arena, const CopyPattern& pattern, std::size_t bytes, const char* target, char* target_shadow,
                  const char* source, char* source_shadow);

/// source_shadow += target_shadow, target_shadow = 0.
void copy_adjoints_back(Arena& arena, const CopyPattern& pattern, std::size_t bytes, const char* target,
                        char* target_shadow, const char* source, char* source_shadow);

}  // namespace support
}  // namespace ebb::detail

// The functions that let generated code run wherever the plain function does: in a deep recursion, and with
// floating-point traps on.
#pragma once

#include <cstddef>
#include <cstdint>

namespace ebb::detail {

/// The range of addresses, on the thread's current stack, at which a recursion may still go deeper.
struct StackRoom {
  std::uintptr_t lowest;
  std::size_t bytes;
};

extern __thread StackRoom stack_room;

/// Makes a call whose arguments and result are in `pack`. Returns whether the result is a NaN or an infinity.
using PackedCall = int(void* pack);

namespace support {

inline bool lacks_stack_at(const void* top) noexcept {
  return reinterpret_cast<std::uintptr_t>(top) - stack_room.lowest >= stack_room.bytes;
}

/// Makes the call on a stack with more room. `place` is the file and line of the recursive function.
void call_on_fresh_stack(PackedCall* call, void* pack, const char* place);

/// Turns the traps off, and returns what `release_traps` needs to turn them on again.
unsigned hold_traps() noexcept;

/// Turns the traps on again. `is_bad` says that the function's value is not finite; the traps were then the function's
/// own, and they fire now.
void release_traps(unsigned held, bool is_bad) noexcept;

[[gnu::always_inline]] inline unsigned hold_traps_if(bool has_traps) noexcept {
  return __builtin_expect(has_traps, 0) ? hold_traps() : 0;
}
[[gnu::always_inline]] inline void release_traps_if(unsigned held, bool is_bad) noexcept {
  if (__builtin_expect(held != 0, 0)) release_traps(held, is_bad);
}

/// Makes the call between `hold_traps` and `release_traps`.
void call_without_traps(PackedCall* call, void* pack);

}  // namespace support
}  // namespace ebb::detail

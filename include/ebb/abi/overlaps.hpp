// The run-time check that one address has one shadow.
//
// A derivative announces the memory outside the call that it writes and reads, and where it keeps the derivatives of
// that memory. It is an error if derivatives were written to one place and are then sought in another.
#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>

namespace ebb::detail {

class Arena;

enum class Touch : std::uint8_t {
  read,
  write,         ///< A write of numbers that have no derivative.
  active_write,  ///< A write of numbers that may have a derivative.
  birth,         ///< The memory is newly allocated, so earlier accesses to it do not count.
  /// A write of numbers whose derivatives other ranks cannot see. It is announced beside the write itself.
  private_write = 8,
  private_read,  ///< A read of such numbers, in a function whose inputs may lie in a window.
  // A function that follows derivatives through windows announces each access once more, for its WindowObserver.
  window_read = 16,
  window_write,
  window_active_write,
};

/// This flag is added to a Touch if only the same argument has been written before, so no conflict need be sought.
inline constexpr std::uint32_t is_sole_writer = 4;

/// The `shadow` of an access is the distance from its numbers to their derivatives, or one of these special values.
enum class Shadowless : std::int64_t {
  none = std::numeric_limits<std::int64_t>::min(),
  table,   ///< The derivatives are looked up by address.
  either,  ///< The pointer may lead to memory of both kinds.
};

namespace support {

/// Starts a ledger for the calling thread, and returns its number.
std::size_t open_ledger() noexcept;

/// Announces an access to [begin, end). Unless `stride` is zero, only `width` bytes of each stride are touched.
void touch(std::uintptr_t begin, std::uintptr_t end, std::int64_t stride, std::int64_t width, std::int64_t shadow,
           std::uint32_t how, const char* place) noexcept;

/// Throws if the ledger has found an address with two shadows. An export reports the error to its caller's arena
/// instead.
void close_ledger(std::size_t ledger, Arena* callers);

// A derivative that announces few ranges compares their hulls first, so that it normally calls nothing.
[[gnu::always_inline]] inline std::size_t open_ledger_if(bool needed) noexcept {
  return __builtin_expect(needed, 0) ? open_ledger() : 0;
}
[[gnu::always_inline]] inline void touch_if(bool needed, std::uintptr_t begin, std::uintptr_t end, std::int64_t stride,
                                            std::int64_t width, std::int64_t shadow, std::uint32_t how,
                                            const char* place) noexcept {
  if (__builtin_expect(needed, 0)) touch(begin, end, stride, width, shadow, how, place);
}
[[gnu::always_inline]] inline void close_ledger_if(bool needed, std::size_t ledger, Arena* callers) {
  if (__builtin_expect(needed, 0)) close_ledger(ledger, callers);
}

}  // namespace support
}  // namespace ebb::detail

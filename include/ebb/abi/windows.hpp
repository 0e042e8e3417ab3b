// The quick way to the shadows that are looked up by address.
//
// The arena's table keeps the shadows of neighbouring memory side by side. A *window* remembers one such run, so an
// access needs only a subtraction and a comparison, and a loop can find all its shadows before it starts. The table
// moves shadows to join runs. So what a window gives is valid only until the next look-up that misses its window.
#pragma once

#include <ebb/abi/arena.hpp>

namespace ebb::detail {

struct Window {
  std::uintptr_t begin;
  std::size_t count;  ///< The number of values that the window shows. It is zero if the window is closed.
  char* shadows;

  /// Returns the index of the value at an address. The rotation makes that of a misaligned value huge.
  [[nodiscard]] std::size_t index_of(const void* address, Plane plane) const {
    const std::size_t offset = reinterpret_cast<std::uintptr_t>(address) - begin;
    const int shift = __builtin_ctzl(size_of(plane));
    return (offset >> shift) | (offset << (64 - shift));
  }

  [[nodiscard]] bool shows(const void* address, std::size_t bytes, Plane plane) const {
    const std::size_t first = index_of(address, plane);
    return first < count && bytes <= (count - first) * size_of(plane);
  }

  [[nodiscard]] char* shadow_of(const void* address) const {
    return shadows + (reinterpret_cast<std::uintptr_t>(address) - begin);
  }
};

inline constexpr std::size_t windows_per_plane = 16;

/// The compiler gives each array the number of a window. Arrays may share one, which costs only time.
struct Windows {
  Window all[4 * windows_per_plane];

  static constexpr Plane plane_of(std::size_t window) { return static_cast<Plane>(window / windows_per_plane); }
};

/// The memory that one loop touches in one array.
struct LoopRange {
  const char* begin;
  std::size_t bytes;
  std::size_t window;
  char* shadow;
};

/// Calls `visit` with the address and the shadow of each looked-up value in a plane whose shadow is not all zero.
void for_each_looked_up(Arena& arena, Plane plane, void (*visit)(void* context, const char* primal, const void* shadow),
                        void* context);

namespace support {

/// Returns the shadow of one value, and turns the window to it.
void* turn_window(Arena& arena, const void* primal, std::size_t window);

inline void* through_window(Arena& arena, const void* primal, std::size_t window) {
  if (const Windows* windows = arena.windows(); __builtin_expect(windows != nullptr, 1)) {
    const Window& own = windows->all[window];
    if (__builtin_expect(own.index_of(primal, Windows::plane_of(window)) < own.count, 1)) return own.shadow_of(primal);
  }
  return turn_window(arena, primal, window);
}

/// Does the same in less code, for an access that is rare or that usually has a shadow of its own.
void* find_shadow(Arena& arena, const void* primal, std::size_t window);

inline void* shadow_or_window(Arena& arena, void* shadow, const void* primal, std::size_t window) {
  return shadow ? shadow : find_shadow(arena, primal, window);
}

/// Sets the shadow of each range that is not empty. Returns false if some range's shadows cannot lie side by side.
bool find_shadows(Arena& arena, LoopRange* ranges, std::size_t count);

inline bool find_shadows_if(Arena& arena, LoopRange* ranges, std::size_t count, std::size_t is_needed) {
  return is_needed == 0 || find_shadows(arena, ranges, count);
}

}  // namespace support
}  // namespace ebb::detail

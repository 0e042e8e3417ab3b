// The look-ups that miss their window (abi/windows.hpp).
#include <ebb/abi/windows.hpp>

namespace ebb::detail {
namespace {

/// Returns the window if it shows the whole range, and otherwise null.
const Window* showing(const Arena& arena, const LoopRange& range) {
  if (!arena.windows()) return nullptr;
  const Window& window = arena.windows()->all[range.window];
  return window.shows(range.begin, range.bytes, Windows::plane_of(range.window)) ? &window : nullptr;
}

const Window* turned(Arena& arena, const LoopRange& range) {
  const Window window = arena.open_window(range.begin, range.bytes, Windows::plane_of(range.window));
  return window.count == 0 ? nullptr : &(arena.windows()->all[range.window] = window);
}

}  // namespace

void* support::turn_window(Arena& arena, const void* primal, std::size_t window) {
  const Plane plane = Windows::plane_of(window);
  const Window* found = turned(arena, {static_cast<const char*>(primal), size_of(plane), window});
  return found ? found->shadow_of(primal) : arena.look_up(primal, plane);
}

void* support::find_shadow(Arena& arena, const void* primal, std::size_t window) {
  return through_window(arena, primal, window);
}

// A miss may move the shadows of the ranges before it. Nothing moves in the second round, since runs never shrink.
bool support::find_shadows(Arena& arena, LoopRange* ranges, std::size_t count) {
  bool has_missed = false;
  for (int round = 0; round < (has_missed ? 2 : 1); ++round)
    for (LoopRange* range = ranges; range != ranges + count; ++range) {
      if (range->bytes == 0) continue;
      const Window* window = showing(arena, *range);
      has_missed |= !window;
      if (!window) window = turned(arena, *range);
      if (!window) return false;
      range->shadow = window->shadow_of(range->begin);
    }
  return true;
}

}  // namespace ebb::detail

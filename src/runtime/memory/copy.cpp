// The derivatives of memcpy, memmove and memset. A CopyPattern lists the runs of numbers and pointers in the bytes.
//
//   forward:   d_target = d_source
//   reverse:   d_source += d_target;  d_target = 0
#include <algorithm>
#include <cstring>
#include <ebb/detail/generated/support.hpp>
#include <functional>

#include "runtime/checkpoints/checkpoints.hpp"

namespace ebb::detail {
namespace {

/// The source or the target of a copy.
struct Side {
  Arena& arena;
  const char* primal;
  char* shadow;
  bool look_up;
  std::size_t lanes;

  /// Returns the shadow of the entry at `offset`, or null if it has none.
  [[nodiscard]] void* at(std::size_t offset, Plane plane) const {
    if (shadow) return shadow + (offset * lanes);
    return look_up ? arena.look_up(stretched(primal + offset, plane, lanes), plane) : nullptr;
  }
};

// Shadows are accessed with memcpy, because a shadow has the alignment of its primal, which may be packed.
template <class T>
T read(const void* address) {
  T value;
  std::memcpy(&value, address, sizeof value);
  return value;
}

template <class T>
void write(void* address, T value) {
  std::memcpy(address, &value, sizeof value);
}

/// Calls `use(run)` for each of the pattern's runs within `bytes`, in ascending or descending order of address.
template <class Use>
void for_each_run(const CopyPattern& pattern, std::size_t bytes, bool ascending, const Use& use) {
  const auto size = static_cast<std::int64_t>(bytes);
  const auto visit = [&](Run run, std::int64_t shift) {
    run.offset += shift;
    run.count = std::min(run.count, (size - run.offset) / static_cast<std::int64_t>(size_of(run.plane)));
    if (run.count > 0) use(run);
  };
  const auto visit_all = [&](const Run* runs, std::int64_t count, std::int64_t shift) {
    for (std::int64_t i = 0; i < count; ++i) visit(runs[ascending ? i : count - 1 - i], shift);
  };

  if (ascending) visit_all(pattern.runs, pattern.leading, 0);
  const Run* repeating = pattern.runs + pattern.leading;
  if (pattern.repeating == 1 &&
      repeating->count * static_cast<std::int64_t>(size_of(repeating->plane)) == pattern.period) {
    visit({repeating->offset, size, repeating->plane, repeating->moved}, 0);
  } else if (pattern.repeating > 0) {
    const std::int64_t periods = (size + pattern.period - 1) / pattern.period;
    for (std::int64_t i = 0; i < periods; ++i)
      visit_all(repeating, pattern.repeating, (ascending ? i : periods - 1 - i) * pattern.period);
  }
  if (!ascending) visit_all(pattern.runs, pattern.leading, 0);
}

void copy_run(const Run& run, const Side& target, const Side& source, bool ascending) {
  const std::size_t size = size_of(run.plane);
  const std::size_t wide = size * target.lanes;
  const bool moved = run.moved && (source.shadow || source.look_up);
  if (target.shadow && !moved) {
    std::memset(target.at(run.offset, run.plane), 0, run.count * wide);
  } else if (target.shadow && source.shadow) {
    std::memmove(target.at(run.offset, run.plane), source.at(run.offset, run.plane), run.count * wide);
  } else {
    for (std::int64_t i = 0; i < run.count; ++i) {
      const std::size_t offset = run.offset + ((ascending ? i : run.count - 1 - i) * size);
      if (moved) {
        std::memmove(target.at(offset, run.plane), source.at(offset, run.plane), wide);
      } else {
        std::memset(target.at(offset, run.plane), 0, wide);
      }
    }
  }
}

template <class T>
void add_apart(char* __restrict to, char* __restrict from, std::size_t bytes) {
  for (std::size_t offset = 0; offset < bytes; offset += sizeof(T)) {
    write(to + offset, read<T>(to + offset) + read<T>(from + offset));
    write(from + offset, T{0});
  }
}

template <class T>
void copy_run_back(const Run& run, const Side& target, const Side& source, bool ascending) {
  const std::size_t wide = sizeof(T) * target.lanes;
  const std::size_t bytes = run.count * wide;
  const auto at = [&](const Side& side, std::size_t offset) { return static_cast<char*>(side.at(offset, run.plane)); };
  if (target.shadow && source.shadow && static_cast<std::size_t>(std::abs(target.shadow - source.shadow)) >= bytes)
    return add_apart<T>(at(source, run.offset), at(target, run.offset), bytes);
  for (std::int64_t i = 0; i < run.count; ++i) {
    const std::size_t offset = run.offset + ((ascending ? i : run.count - 1 - i) * sizeof(T));
    char* from = at(target, offset);
    char* to = at(source, offset);
    if (to != from) add_apart<T>(to, from, wide);
  }
}

/// Gives both sides of a copy their shadows at once, if those can lie side by side in the table.
void find_shadows(const CopyPattern& pattern, std::size_t bytes, Side& target, Side& source) {
  const Run* runs = pattern.runs;
  const Run* end = runs + pattern.leading + pattern.repeating;
  const auto differs = [&](const Run& run) {
    return run.plane != runs->plane || run.offset % static_cast<std::int64_t>(size_of(run.plane)) != 0;
  };
  if (!pattern.uses_windows || pattern.period % static_cast<std::int64_t>(size_of(runs->plane)) != 0 ||
      std::any_of(runs, end, differs))
    return;
  const std::size_t last_window = ((static_cast<std::size_t>(runs->plane) + 1) * windows_per_plane) - 1;
  const auto range_of = [&](const Side& side, std::size_t window) {
    return LoopRange{side.primal, !side.shadow && side.look_up ? bytes : 0, window, side.shadow};
  };
  LoopRange ranges[] = {range_of(target, last_window), range_of(source, last_window - 1)};
  if (!support::find_shadows(target.arena, ranges, std::size(ranges))) return;
  target.shadow = ranges[0].shadow;
  source.shadow = ranges[1].shadow;
}

}  // namespace

void support::copy_shadows(Arena& arena, const CopyPattern& pattern, std::size_t bytes, const char* target,
                           char* target_shadow, const char* source, char* source_shadow) {
  if (!target_shadow && !pattern.look_up_target) return;
  Side to{arena, target, target_shadow, pattern.look_up_target, pattern.lanes};
  Side from{arena, source, source_shadow, pattern.look_up_source, pattern.lanes};
  const bool ascending = std::less<>()(target, source);
  // Shadow pointers are part of a checkpointed loop's state, so the undo log saves them. It saves the source's too,
  // because later code may overwrite those.
  const bool is_watched = arena.runs_checkpointed_steps();
  if (!is_watched) find_shadows(pattern, bytes, to, from);
  for_each_run(pattern, bytes, ascending, [&](const Run& run) {
    for (std::int64_t i = 0; is_watched && i < run.count; ++i)
      for (const Side* side : {&to, &from})
        if (void* pointer = side == &to || run.moved ? side->at(run.offset + (i * sizeof(void*)), run.plane) : nullptr)
          watch(pointer, sizeof pointer);
    copy_run(run, to, from, ascending);
  });
}

void support::copy_adjoints_back(Arena& arena, const CopyPattern& pattern, std::size_t bytes, const char* target,
                                 char* target_shadow, const char* source, char* source_shadow) {
  if (!target_shadow && !pattern.look_up_target) return;
  Side to{arena, target, target_shadow, pattern.look_up_target, pattern.lanes};
  Side from{arena, source, source_shadow, pattern.look_up_source, pattern.lanes};
  find_shadows(pattern, bytes, to, from);
  // Where source and target overlap, each adjoint must be taken before another is added in its place.
  const bool ascending =
      to.shadow && from.shadow ? std::less<>()(from.shadow, to.shadow) : std::less<>()(source, target);
  for_each_run(pattern, bytes, ascending, [&](Run run) {
    if (!run.moved || (!source_shadow && !pattern.look_up_source)) {
      run.moved = false;
      copy_run(run, to, from, ascending);
    } else if (run.plane == Plane::single_precision) {
      copy_run_back<float>(run, to, from, ascending);
    } else if (run.plane == Plane::double_precision) {
      copy_run_back<double>(run, to, from, ascending);
    } else {
      copy_run_back<long double>(run, to, from, ascending);
    }
  });
}

}  // namespace ebb::detail

// What the derivative of a kernel tells the host about itself.
#pragma once

#include <ebb/detail/plugin.hpp>

namespace ebb::detail {

/// threadIdx.x, y and z, then blockIdx's.
inline constexpr std::size_t coordinate_count = 6;

/// The kinds of meeting that a kernel has.
enum Meetings : std::uint8_t { of_blocks = 1, of_warps = 2 };

enum class TapeSize : std::uint64_t {
  fixed,
  by_arguments,  ///< The measuring kernel reads only the arguments and the launch's shape.
  by_memory,
};

struct KernelNeeds {
  ArgumentSet written;
  ArgumentSet workspaces;  ///< Derivatives are written there and read back, so they need a shadow.
  TapeSize tape_size;
  std::uint64_t tape_bytes;     ///< For each thread, if it is fixed.
  std::uint64_t scratch_bytes;  ///< For each thread: shadows of variables that outlive a launch.
  std::uint64_t shared_bytes;   ///< Dynamic shared memory, for shadows that do not fit in the static kind.
  std::uint64_t shadows_dynamic_shared;
  /// Venue::kernel_apart needs at most these extents, and arguments and adjoints in separate allocations.
  std::uint64_t largest_extents[coordinate_count];
  /// Why there is no derivative. That is no error at compile time if only a host function might need one.
  char problem[512];
};

/// The shadow of dynamic shared memory starts at a multiple of this.
inline constexpr std::size_t shared_alignment = 16;

}  // namespace ebb::detail

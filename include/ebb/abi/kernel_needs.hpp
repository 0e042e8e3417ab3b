// What the derivative of a kernel tells the host about itself.
#pragma once

#include <ebb/abi/plugin.hpp>

namespace ebb::detail {

/// A thread's coordinates are threadIdx.x, y and z, and then blockIdx.x, y and z.
inline constexpr std::size_t coordinate_count = 6;

/// The most threads that a block can have.
inline constexpr std::size_t largest_block = 1024;

/// The kinds of barrier that a kernel contains.
enum SyncKinds : std::uint8_t { of_blocks = 1, of_warps = 2 };

enum class TapeSize : std::uint64_t {
  fixed,
  by_arguments,  ///< The measuring kernel reads only the arguments and the launch's shape.
  by_memory,
};

struct KernelNeeds {
  ArgumentSet written;
  ArgumentSet workspaces;  ///< The arguments whose derivatives are written and read back, and so need a shadow.
  TapeSize tape_size;
  std::uint64_t tape_bytes;     ///< The size of each thread's tape, if it is fixed.
  std::uint64_t scratch_bytes;  ///< Each thread's room for the shadows of variables that outlive a launch.
  std::uint64_t shared_bytes;   ///< Dynamic shared memory for shadows that do not fit in static shared memory.
  std::uint64_t shared_bytes_per_thread;  ///< Dynamic shared memory for the records of gathers.
  std::uint64_t shadows_dynamic_shared;
  /// RunsOn::kernel_apart needs at most these extents, and arguments and adjoints in separate allocations.
  std::uint64_t largest_extents[coordinate_count];
  std::uint64_t checks_indices;  ///< Non-zero if the kernel stops at an unsigned index that does not fit a signed one.
  /// Non-zero if the derivative has a second kernel, which takes more registers than `largest_block` threads can have.
  std::uint64_t has_unbounded_kernel;
  /// The reason why there is no derivative. That is not a compile-time error if only a host function might need one.
  char problem[512];
};

/// The shadow of dynamic shared memory starts at a multiple of this.
inline constexpr std::size_t shared_alignment = 16;

}  // namespace ebb::detail

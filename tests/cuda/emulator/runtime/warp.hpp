// What the lanes of a warp get from an operation that they run together.
#pragma once

#include <array>

#include "../abi.hpp"

namespace emulator {

/// The arguments of `emulator_warp`.
struct WarpRequest {
  WarpOperation operation;
  unsigned mask;
  std::uint64_t value;
  unsigned lane;
  unsigned bounds;
  Place place;
};

using WarpRequests = std::array<WarpRequest, warp_size>;

/// `members` are the lanes that take part.
std::uint64_t result_for(unsigned lane, unsigned members, const WarpRequests& requests);

}  // namespace emulator

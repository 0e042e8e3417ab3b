// What the machine offers to this process.
#pragma once

#include <cstddef>

namespace ebb::detail {

struct Machine {
  /// The process's share of the physical memory or of its control group's limit, within its own resource limits.
  std::size_t memory;
  std::size_t ranks;  ///< The processes of this parallel job that run on the machine.
  std::size_t cores;
};

const Machine& machine();

}  // namespace ebb::detail

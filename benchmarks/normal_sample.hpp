#pragma once

#include "workloads/common.hpp"

/// Standard normal values by the Box-Muller transform. Unlike <random>'s, they are the same in every library.
inline std::vector<double> normal_sample(std::size_t count, std::uint64_t seed) {
  const std::vector<double> uniform = sample(2 * count, 0, 1, seed);
  std::vector<double> values(count);
  for (std::size_t i = 0; i < count; ++i)
    values[i] = std::sqrt(-2 * std::log(1 - uniform[2 * i])) * std::cos(2 * M_PI * uniform[2 * i + 1]);
  return values;
}

// The binomial schedule of Griewank and Walther (2000), in units of one taped stretch, a leaf.
//
// With c free snapshots, and r untaped runs of any leaf, N(c, r) = (c + r + 1 choose r) leaves can be reversed.
#pragma once

#include <algorithm>
#include <cstdint>

namespace ebb::detail {

inline double reversible_leaves(std::int64_t snapshots, std::int64_t runs) {
  double leaves = 1;
  for (std::int64_t run = 1; run <= runs; ++run)
    leaves = leaves * static_cast<double>(snapshots + 1 + run) / static_cast<double>(run);
  return leaves;
}

/// How many of at least two leaves to run before the next snapshot, or before the last leaf is taped.
inline std::int64_t leaves_to_advance(std::int64_t leaves, std::int64_t snapshots) {
  if (snapshots == 0) return leaves - 1;
  std::int64_t runs = 1;
  while (reversible_leaves(snapshots, runs) < static_cast<double>(leaves)) ++runs;
  // What is left behind takes one run less, and so does as much as possible of what lies ahead.
  const auto behind = static_cast<std::int64_t>(reversible_leaves(snapshots, runs - 1));
  const auto ahead = static_cast<std::int64_t>(reversible_leaves(snapshots - 1, runs - 1));
  return std::clamp(std::min(behind, leaves - ahead), std::int64_t{1}, leaves - 1);
}

}  // namespace ebb::detail

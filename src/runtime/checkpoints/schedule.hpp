// The binomial checkpointing schedule of Griewank and Walther (2000). Its unit is a *leaf*: a run of steps that are
// taped together.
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

/// Returns how many leaves to run before the next snapshot is taken or the last leaf is taped. `leaves` is at least
/// two.
inline std::int64_t leaves_to_advance(std::int64_t leaves, std::int64_t snapshots) {
  if (snapshots == 0) return leaves - 1;
  std::int64_t runs = 1;
  while (reversible_leaves(snapshots, runs) < static_cast<double>(leaves)) ++runs;
  // The leaves behind the new snapshot must be reversible with one run fewer, and so should as many as possible of the
  // leaves ahead of it.
  const auto behind = static_cast<std::int64_t>(reversible_leaves(snapshots, runs - 1));
  const auto ahead = static_cast<std::int64_t>(reversible_leaves(snapshots - 1, runs - 1));
  return std::clamp(std::min(behind, leaves - ahead), std::int64_t{1}, leaves - 1);
}

}  // namespace ebb::detail

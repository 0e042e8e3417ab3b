#include "runtime/sparse/colouring.hpp"

#include <algorithm>
#include <ebb/detail/matrices/sweeps.hpp>

namespace ebb::detail {
namespace {

/// Gives each column the least colour that no column with a row in common has.
Colours colour_greedily(const Pattern& pattern) {
  const Pattern by_columns = pattern.transposed();
  Colours colours{std::vector<int>(pattern.columns, uncoloured)};
  std::vector<std::size_t> barred_for;
  for (std::size_t j = 0; j < pattern.columns; ++j) {
    if (by_columns.row(j).size() == 0) continue;
    for (const int i : by_columns.row(j))
      for (const int other : pattern.row(i))
        if (colours.of[other] != uncoloured) barred_for[colours.of[other]] = j;
    const auto free =
        std::find_if(barred_for.begin(), barred_for.end(), [&](std::size_t barred) { return barred != j; });
    colours.of[j] = static_cast<int>(free - barred_for.begin());
    if (free == barred_for.end()) barred_for.push_back(j);
  }
  colours.count = barred_for.size();
  return colours;
}

template <class Keeps>
Pattern filtered(const Pattern& pattern, const Keeps& keeps) {
  Pattern kept{pattern.columns};
  kept.column.reserve(pattern.column.size());
  for (std::size_t i = 0; i < pattern.rows(); ++i) {
    for (const int j : pattern.row(i))
      if (keeps(i, j)) kept.column.push_back(j);
    kept.end_row();
  }
  return kept;
}

/// Chooses how many of the longest rows to set apart, so that the estimated cost is least. `cost_with(row)` adds a row
/// to those set apart, and returns their total cost. The remaining rows cost one sweep for every `lanes` entries of the
/// longest among them.
template <class Cost>
std::vector<bool> find_dense_rows(const Pattern& pattern, std::size_t lanes, const Cost& cost_with) {
  Pattern lengths{pattern.columns + 1};
  for (std::size_t i = 0; i < pattern.rows(); ++i) {
    lengths.column.push_back(static_cast<int>(pattern.columns - pattern.row(i).size()));
    lengths.end_row();
  }
  const std::vector<int> longest_first = lengths.transposed().column;
  const auto rest_from = [&](std::size_t rank) {
    return rank == longest_first.size() ? 0 : sweeps_for(pattern.row(longest_first[rank]).size(), lanes);
  };
  std::size_t best = 0;
  for (std::size_t count = 1, least = rest_from(0), apart = 0; count <= longest_first.size() && apart < least;
       ++count) {
    apart = cost_with(longest_first[count - 1]);
    if (apart + rest_from(count) >= least) continue;
    least = apart + rest_from(count);
    best = count;
  }
  std::vector<bool> is_dense(pattern.rows());
  for (std::size_t rank = 0; rank < best; ++rank) is_dense[longest_first[rank]] = true;
  return is_dense;
}

}  // namespace

JacobianColours colour_jacobian(const Pattern& pattern, std::size_t forward_lanes, std::size_t reverse_lanes) {
  std::vector<std::size_t> heights(pattern.columns);
  std::size_t tallest = 0;
  const std::vector<bool> is_dense = find_dense_rows(pattern, forward_lanes, [&](int row) {
    for (const int j : pattern.row(row)) tallest = std::max(tallest, ++heights[j]);
    return reverse_cost * sweeps_for(tallest, reverse_lanes);
  });
  return {colour_greedily(filtered(pattern, [&](std::size_t i, int) { return !is_dense[i]; })),
          colour_greedily(filtered(pattern, [&](std::size_t i, int) { return is_dense[i]; }).transposed())};
}

JacobianColours colour_columns(const Pattern& pattern) {
  return {colour_greedily(pattern), {std::vector<int>(pattern.rows(), uncoloured)}};
}

HessianColours colour_hessian(const Pattern& pattern) {
  std::size_t apart = 0;
  const std::vector<bool> is_dense = find_dense_rows(pattern, 1, [&](int) { return ++apart; });
  Colours columns =
      colour_greedily(filtered(pattern, [&](std::size_t i, int j) { return !is_dense[i] && !is_dense[j]; }));
  for (std::size_t j = 0; j < pattern.columns; ++j)
    if (is_dense[j]) columns.of[j] = static_cast<int>(columns.count++);
  return {std::move(columns), is_dense};
}

}  // namespace ebb::detail

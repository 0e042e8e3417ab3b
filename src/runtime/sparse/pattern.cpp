#include "runtime/sparse/pattern.hpp"

#include <algorithm>
#include <climits>
#include <ebb/error.hpp>
#include <numeric>

namespace ebb::detail {
namespace {

/// Builds a pattern by a counting sort. `for_each(use)` must call `use(row, column)` for every entry.
template <class ForEach>
Pattern by_rows(std::size_t rows, std::size_t columns, const ForEach& for_each) {
  Pattern made{columns, std::vector<int>(rows + 1)};
  for_each([&](int row, int) { ++made.row_start[row + 1]; });
  std::partial_sum(made.row_start.begin(), made.row_start.end(), made.row_start.begin());
  made.column.resize(made.row_start.back());
  std::vector<int> next = made.row_start;
  for_each([&](int row, int column) { made.column[next[row]++] = column; });
  return made;
}

}  // namespace

void Pattern::end_row() {
  if (column.size() > INT_MAX) fail("a sparse matrix has more than 2147483647 entries; take its products instead");
  row_start.push_back(static_cast<int>(column.size()));
}

Pattern Pattern::transposed() const {
  return by_rows(columns, rows(), [&](const auto& use) {
    for (std::size_t i = 0; i < rows(); ++i)
      for (const int j : row(i)) use(j, static_cast<int>(i));
  });
}

Pattern united(const Pattern& a, const Pattern& b) {
  Pattern both{a.columns};
  both.column.reserve(std::max(a.column.size(), b.column.size()));
  for (std::size_t i = 0; i < a.rows(); ++i) {
    std::set_union(a.row(i).begin(), a.row(i).end(), b.row(i).begin(), b.row(i).end(), std::back_inserter(both.column));
    both.column.erase(std::unique(both.column.begin() + both.row_start.back(), both.column.end()), both.column.end());
    both.end_row();
  }
  return both;
}

Entries::Entries(std::size_t size) : known_{size, std::vector<int>(size + 1)} {}

void Entries::add(int row, int column) {
  recent_.emplace_back(row, column);
  // A merge takes time in proportion to the known entries, so it waits until there are as many new entries.
  constexpr std::size_t fewest_merged = 4096;
  if (recent_.size() >= std::min<std::size_t>(INT_MAX, fewest_merged + known_.rows() + known_.column.size())) pattern();
}

const Pattern& Entries::pattern() {
  const Pattern by_columns = by_rows(known_.columns, known_.rows(), [&](const auto& use) {
    for (const auto& [row, column] : recent_) use(column, row);
  });
  recent_.clear();
  return known_ = united(known_, by_columns.transposed());
}

}  // namespace ebb::detail

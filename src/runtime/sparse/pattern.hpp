// The pattern of a sparse matrix: the positions of its entries, in compressed sparse row form.
#pragma once

#include <cstddef>
#include <vector>

namespace ebb::detail {

struct Indices {
  const int* first;
  const int* last;

  [[nodiscard]] const int* begin() const { return first; }
  [[nodiscard]] const int* end() const { return last; }
  [[nodiscard]] std::size_t size() const { return last - first; }
};

struct Pattern {
  std::size_t columns = 0;
  std::vector<int> row_start{0};
  std::vector<int> column;

  [[nodiscard]] std::size_t rows() const { return row_start.size() - 1; }
  [[nodiscard]] Indices row(std::size_t i) const {
    return {column.data() + row_start[i], column.data() + row_start[i + 1]};
  }

  /// Closes the row to which columns have been appended.
  void end_row();

  /// Returns the transpose, whose rows are sorted.
  [[nodiscard]] Pattern transposed() const;
};

/// Returns the union of two patterns, which must have the same shape and sorted rows.
Pattern united(const Pattern& a, const Pattern& b);

/// Collects the entries of a square matrix in any order, and any number of times.
class Entries {
 public:
  explicit Entries(std::size_t size);

  void add(int row, int column);

  /// Returns the entries so far, with sorted rows.
  const Pattern& pattern();

 private:
  Pattern known_;
  std::vector<std::pair<int, int>> recent_;
};

}  // namespace ebb::detail

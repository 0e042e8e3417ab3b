// Gaussian elimination of a sparse matrix with partial pivoting, for the Jacobian of an equation at its solution.
//
// Each row waits in the list of the column of its first entry. The row whose first entry is largest, relative to the
// row's scale, becomes that column's pivot. It eliminates the first entry of the other rows in the list, which then
// move to later lists. The columns keep their order.
#include <algorithm>
#include <cmath>
#include <ebb/implicit.hpp>
#include <limits>
#include <memory>

namespace ebb::detail {
namespace {

struct Entry {
  int column;
  double value;
};

using Row = std::vector<Entry>;

/// Returns row - factor * pivot, without the first column.
Row eliminated(const Row& row, const Row& pivot, double factor) {
  Row rest;
  auto own = row.begin() + 1;
  for (auto other = pivot.begin() + 1; other != pivot.end(); ++other) {
    for (; own != row.end() && own->column < other->column; ++own) rest.push_back(*own);
    const bool meets = own != row.end() && own->column == other->column;
    rest.push_back({other->column, (meets ? (own++)->value : 0) - (factor * other->value)});
  }
  rest.insert(rest.end(), own, row.end());
  return rest;
}

class Elimination : public LinearSystem {
 public:
  /// Returns false if the matrix is singular to rounding error.
  bool factorise(const Csr& matrix) {
    rows_.resize(matrix.rows);
    std::vector<double> scales(matrix.rows);
    std::vector<double> column_sizes(matrix.rows);
    std::vector<std::vector<int>> waiting(matrix.rows);
    for (int i = 0; i < matrix.rows; ++i) {
      for (int k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k) {
        rows_[i].push_back({matrix.column[k], matrix.value[k]});
        scales[i] = std::max(scales[i], std::fabs(matrix.value[k]));
      }
      if (!(scales[i] > 0)) return false;
      for (const auto [column, value] : rows_[i])
        column_sizes[column] = std::max(column_sizes[column], std::fabs(value) / scales[i]);
      waiting[rows_[i].front().column].push_back(i);
    }
    const auto size_of_first = [&](int i) { return std::fabs(rows_[i].front().value) / scales[i]; };
    for (int column = 0; column < matrix.rows; ++column) {
      const std::vector<int> candidates = std::move(waiting[column]);
      const auto best = std::max_element(candidates.begin(), candidates.end(),
                                         [&](int a, int b) { return size_of_first(a) < size_of_first(b); });
      if (best == candidates.end() ||
          !(size_of_first(*best) > 4 * std::numeric_limits<double>::epsilon() * column_sizes[column]))
        return false;
      pivots_.push_back(*best);
      for (const int i : candidates) {
        if (i == *best) continue;
        const double factor = rows_[i].front().value / rows_[*best].front().value;
        steps_.push_back({i, *best, factor});
        rows_[i] = eliminated(rows_[i], rows_[*best], factor);
        if (!rows_[i].empty()) waiting[rows_[i].front().column].push_back(i);
      }
    }
    return true;
  }

  void solve(bool is_transposed, double* b) override {
    std::vector<double> given(b, b + rows_.size());
    is_transposed ? solve_transposed(given, b) : solve(given, b);
  }

 private:
  struct Step {
    int row;
    int pivot;
    double factor;
  };

  void solve(std::vector<double>& b, double* x) const {
    for (const Step& step : steps_) b[step.row] -= step.factor * b[step.pivot];
    for (auto pivot = pivots_.rbegin(); pivot != pivots_.rend(); ++pivot) {
      const Row& row = rows_[*pivot];
      for (auto entry = row.begin() + 1; entry != row.end(); ++entry) b[*pivot] -= entry->value * x[entry->column];
      x[row.front().column] = b[*pivot] / row.front().value;
    }
  }

  void solve_transposed(std::vector<double>& b, double* x) const {
    for (const int pivot : pivots_) {
      const Row& row = rows_[pivot];
      x[pivot] = b[row.front().column] / row.front().value;
      for (auto entry = row.begin() + 1; entry != row.end(); ++entry) b[entry->column] -= entry->value * x[pivot];
    }
    for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) x[step->pivot] -= step->factor * x[step->row];
  }

  std::vector<Row> rows_;
  std::vector<int> pivots_;  ///< The pivot row of each column.
  std::vector<Step> steps_;
};

}  // namespace

SystemHandle factorise(const Csr& matrix) {
  auto system = std::make_unique<Elimination>();
  return system->factorise(matrix) ? handle_of(system.release()) : 0;
}

}  // namespace ebb::detail

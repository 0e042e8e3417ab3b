// Takes a table of library calls through every combination of their options, at generic and special matrices.
#pragma once

#include <array>
#include <cmath>

#include "points.hpp"

namespace table {

/// The row of the table that is being checked, and one bit for each of its options.
inline int row;
inline unsigned options;

inline bool has(unsigned option) { return ((options >> option) & 1U) != 0; }

/// Each matrix has room for 4 x 4 entries.
constexpr int leading = 4;
constexpr int room = leading * leading;

/// Two matrices and two factors. A call may write all of it, and all of it reaches the result.
struct Arrays {
  static constexpr int size = (2 * room) + 2;

  explicit Arrays(const double* x) : alpha(x[2 * room]), beta(x[(2 * room) + 1]) {
    for (int i = 0; i < room; ++i) a[i] = x[i], b[i] = x[room + i], c[i] = x[i] + x[room + ((5 * i) % room)];
  }

  [[nodiscard]] double total() const {
    double sum = alpha + (beta / 2);
    for (int i = 0; i < room; ++i) sum += (a[i] / (2 + i)) + (b[i] * (0.3 + (0.1 * i))) + (c[i] * c[i] / (5 + i));
    return sum;
  }

  double a[room];
  double b[room];
  double c[room];
  double alpha;
  double beta;
};

enum Kind : std::uint8_t { generic = 1, zero_load = 2, diagonal = 4, identity = 8, uniform = 16, zero = 32 };
constexpr unsigned regular = generic | zero_load | diagonal | identity;
constexpr unsigned any = regular | uniform | zero;

/// The first matrix of a regular point has positive definite triangles, and no ties for a pivot.
inline check::Point point(Kind kind) {
  check::Point x(Arrays::size);
  for (int i = 0; i < Arrays::size; ++i) {
    const bool is_in_matrix = i < room;
    const bool is_on_diagonal = is_in_matrix && i % (leading + 1) == 0;
    x[i] = is_on_diagonal ? 3 + (0.2 * i) : std::sin(1 + (i * i));
    if (kind == zero || (kind == zero_load && !is_in_matrix) || (kind == diagonal && is_in_matrix && !is_on_diagonal))
      x[i] = 0;
    if (kind == uniform || kind == identity) x[i] = kind == uniform || is_on_diagonal || !is_in_matrix ? 1 : 0;
  }
  return x;
}

struct Row {
  const char* name;
  unsigned option_count;
  unsigned kinds;
};

/// `check_row(name, points)` checks the function that reads `row` and `options`.
template <std::size_t Count, class Check>
void for_each(const Row (&rows)[Count], const Check& check_row) {
  for (row = 0; row < static_cast<int>(Count); ++row)
    for (options = 0; options < 1U << rows[row].option_count; ++options) {
      check::Points points;
      for (unsigned kind = generic; kind <= zero; kind *= 2)
        if ((rows[row].kinds & kind) != 0) points.push_back(point(static_cast<Kind>(kind)));
      check_row((rows[row].name + (" with options " + std::to_string(options))).c_str(), points);
    }
}

}  // namespace table

/// The values are compared with the library's own too, since `f` is also called plainly.
#define CHECK_TABLE(f, rows)                                                                                  \
  table::for_each(rows, [](const char* name, const check::Points& points) {                                   \
    check::slopes(name, f, ebb::gradient(f), ebb::jvp(f), ebb::split(f), points, __LINE__);                   \
    check::curvatures(name, ebb::gradient(f), ebb::sparse_hessian(f, table::Arrays::size), points, __LINE__); \
  })

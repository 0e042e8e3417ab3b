// The factor is all that the reverse sweep needs.
#pragma once

#include "../workloads/cholesky.hpp"
#include "common.hpp"

inline int row_start(int i) { return i * (i + 1) / 2; }

inline double by_hand(const double* x, const Data& data, double* dx) {
  const int n = data.size;
  Vector factor(row_start(n));
  Vector solved(n);
  double total = 0;
  for (int i = 0; i < n; ++i) {
    double* row = &factor[row_start(i)];
    for (int j = 0; j < i; ++j)
      row[j] = (x[row_start(i) + j] - dot(row, &factor[row_start(j)], j)) / factor[row_start(j) + j];
    row[i] = std::sqrt(x[row_start(i) + i] - dot(row, row, i));
    solved[i] = (data.observed[i] - dot(row, solved.data(), i)) / row[i];
    total += std::log(row[i]) + (0.5 * solved[i] * solved[i]);
  }
  Vector d_factor(factor.size());
  Vector d_solved = solved;
  for (int i = n - 1; i >= 0; --i) {
    const double* row = &factor[row_start(i)];
    double* d_row = &d_factor[row_start(i)];
    const double d_observed = d_solved[i] / row[i];
    add_multiple(d_row, -d_observed, solved.data(), i + 1);
    add_multiple(d_solved.data(), -d_observed, row, i);
    const double d_pivot = (d_row[i] + (1 / row[i])) / (2 * row[i]);
    dx[row_start(i) + i] += d_pivot;
    add_multiple(d_row, -2 * d_pivot, row, i);
    for (int j = i - 1; j >= 0; --j) {
      const double d_rest = d_row[j] / factor[row_start(j) + j];
      dx[row_start(i) + j] += d_rest;
      add_multiple(d_row, -d_rest, &factor[row_start(j)], j);
      add_multiple(&d_factor[row_start(j)], -d_rest, row, j + 1);
    }
  }
  return total;
}

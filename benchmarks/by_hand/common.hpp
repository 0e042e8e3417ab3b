// Each header here defines by_hand(x, data, dx), which adds the workload's gradient to dx and returns its value.
// They may reorder any sum, and keep their large buffers between calls.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#define REORDER_SUMS _Pragma("clang fp reassociate(on) contract(fast)")

using Vector = std::vector<double>;

inline double dot(const double* a, const double* b, int n) {
  REORDER_SUMS
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

/// y += factor * x
inline void add_multiple(double* __restrict y, double factor, const double* __restrict x, int n) {
  for (int i = 0; i < n; ++i) y[i] += factor * x[i];
}

/// Returns the log-sum-exp of v, and writes its gradient.
inline double soft_maximum(const double* v, double* weights, int n) {
  const double top = *std::max_element(v, v + n);
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += weights[i] = std::exp(v[i] - top);
  for (int i = 0; i < n; ++i) weights[i] *= 1 / sum;
  return top + std::log(sum);
}

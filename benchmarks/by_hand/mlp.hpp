// Back-propagation, sample by sample.
#pragma once

#include "../workloads/mlp.hpp"
#include "common.hpp"

inline double by_hand(const double* x, const Data& data, double* dx) {
  const int n = data.width;
  Vector signals((data.layers + 1) * n);
  Vector error(n);
  Vector earlier(n);
  double total = 0;
  for (int b = 0; b < data.batch; ++b) {
    const double* row = &data.inputs[b * n];
    std::copy_n(row, n, signals.begin());
    std::fill(signals.begin() + n, signals.end(), 0.0);
    for (int layer = 0; layer < data.layers; ++layer) {
      double* out = &signals[(layer + 1) * n];
      for (int i = 0; i < n; ++i) add_multiple(out, signals[(layer * n) + i], x + (((layer * n) + i) * n), n);
      for (int j = 0; j < n; ++j) out[j] = std::max(out[j], 0.0);
    }
    for (int j = 0; j < n; ++j) error[j] = 2 * (signals[(data.layers * n) + j] - row[j]);
    total += dot(error.data(), error.data(), n) / 4;
    for (int layer = data.layers - 1; layer >= 0; --layer) {
      for (int j = 0; j < n; ++j) error[j] = signals[((layer + 1) * n) + j] > 0 ? error[j] : 0;
      for (int i = 0; i < n; ++i) {
        const int at = ((layer * n) + i) * n;
        add_multiple(dx + at, signals[(layer * n) + i], error.data(), n);
        if (layer > 0) earlier[i] = dot(x + at, error.data(), n);
      }
      error.swap(earlier);
    }
  }
  return total;
}

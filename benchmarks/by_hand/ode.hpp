// The four stages of every step are kept, each with copies of its ends in place of the remainders.
#pragma once

#include "../workloads/ode.hpp"
#include "common.hpp"

constexpr int halo = 2;
constexpr double advances[] = {0.5, 0.5, 1, 0};
constexpr double shares[] = {1.0 / 6, 1.0 / 3, 1.0 / 3, 1.0 / 6};

inline void wrap(double* u, int n) {
  std::copy_n(u + n - halo, halo, u - halo);
  std::copy_n(u, halo, u + n);
}

inline double by_hand(const double* x, const Data& data, double* dx) {
  const int n = data.sites;
  const int padded = n + (2 * halo);
  const double dt = 1.0 / data.steps;
  static Vector stages(((4 * data.steps) + 1) * padded);
  Vector u(x, x + n);
  for (int at = 0; at < 4 * data.steps; ++at) {
    const double* start = &stages[(at / 4 * 4 * padded) + halo];
    double* trial = &stages[(at * padded) + halo];
    if (at % 4 == 0) std::copy(u.begin(), u.end(), trial);
    wrap(trial, n);
#pragma clang loop vectorize(assume_safety)
    for (int i = 0; i < n; ++i) {
      const double k = ((trial[i + 1] - trial[i - 2]) * trial[i - 1]) - trial[i] + x[n + i];
      trial[padded + i] = start[i] + (advances[at % 4] * dt * k);
      u[i] += shares[at % 4] * dt * k;
    }
  }
  Vector d_u(n);
  Vector d_end(n);
  Vector d_trial(n);
  Vector d_slope(padded);
  double* g = &d_slope[halo];
  add_multiple(d_u.data(), 2, u.data(), n);
  for (int at = (4 * data.steps) - 1; at >= 0; --at) {
    const double* trial = &stages[(at * padded) + halo];
    if (at % 4 == 3) d_end = d_u;
    for (int i = 0; i < n; ++i) g[i] = dt * ((shares[at % 4] * d_end[i]) + (advances[at % 4] * d_trial[i]));
    wrap(g, n);
#pragma clang loop vectorize(assume_safety)
    for (int i = 0; i < n; ++i) {
      d_trial[i] =
          (g[i - 1] * trial[i - 2]) - (g[i + 2] * trial[i + 1]) + (g[i + 1] * (trial[i + 2] - trial[i - 1])) - g[i];
      d_u[i] += d_trial[i];
      dx[n + i] += g[i];
    }
  }
  add_multiple(dx, 1, d_u.data(), n);
  return dot(u.data(), u.data(), n);
}

// Every state is kept, and the adjoint of the stencil is gathered.
#pragma once

#include "../workloads/heat.hpp"
#include "common.hpp"

inline void step_forward(const double* __restrict now, double* __restrict next, int n) {
  std::copy_n(now, n + 1, next);
  std::copy_n(now + (n * (n - 1)) - 1, n + 1, next + (n * (n - 1)) - 1);
  for (int row = n; row < n * (n - 1); row += n) {
    next[row] = now[row];
    for (int at = row + 1; at < row + n - 1; ++at) {
      const double laplacian = now[at - 1] + now[at + 1] + now[at - n] + now[at + n] - (4 * now[at]);
      next[at] = now[at] + (0.1 * (1 + (now[at] * now[at])) * laplacian);
    }
    next[row + n - 1] = now[row + n - 1];
  }
}

/// `flux` has a row of zeros on either side, and stays zero on the boundary.
inline void step_back(const double* __restrict u, double* __restrict du, double* __restrict flux, int n) {
  for (int row = 0; row < n * n; row += n) {
    for (int at = row + n + 1; row < n * (n - 2) && at < row + (2 * n) - 1; ++at) {
      const double laplacian = u[at - 1] + u[at + 1] + u[at - n] + u[at + n] - (4 * u[at]);
      flux[at] = 0.1 * (1 + (u[at] * u[at])) * du[at];
      du[at] += 0.2 * u[at] * laplacian * du[at];
    }
    for (int at = row; at < row + n; ++at)
      du[at] += flux[at - 1] + flux[at + 1] + flux[at - n] + flux[at + n] - (4 * flux[at]);
  }
}

inline double by_hand(const double* x, const Data& data, double* dx) {
  const int n = data.side;
  const std::size_t cells = n * n;
  static Vector states((data.steps + 1) * cells);
  std::copy_n(x, cells, states.begin());
  for (int step = 0; step < data.steps; ++step) step_forward(&states[step * cells], &states[(step + 1) * cells], n);
  const double* last = &states[data.steps * cells];
  Vector du(cells);
  Vector flux(cells + (2 * n));
  add_multiple(du.data(), 2, last, n * n);
  for (int step = data.steps - 1; step >= 0; --step) step_back(&states[step * cells], du.data(), &flux[n], n);
  add_multiple(dx, 1, du.data(), n * n);
  return dot(last, last, n * n);
}

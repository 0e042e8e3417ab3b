// The forces, in one pass over the pairs.
#pragma once

#include "../workloads/nbody.hpp"
#include "common.hpp"

inline double by_hand(const double* x, const Data& data, double* dx) {
  REORDER_SUMS
  const int n = data.bodies;
  double energy = 0;
  for (int i = 0; i < n; ++i) {
    const double own[] = {x[i], x[n + i], x[(2 * n) + i]};
    double force[3] = {};
#pragma clang loop vectorize(assume_safety)
    for (int j = i + 1; j < n; ++j) {
      const double apart[] = {own[0] - x[j], own[1] - x[n + j], own[2] - x[(2 * n) + j]};
      const double inverse =
          1 / std::sqrt((apart[0] * apart[0]) + (apart[1] * apart[1]) + (apart[2] * apart[2]) + 0.01);
      energy -= inverse;
      for (int axis = 0; axis < 3; ++axis) {
        const double pull = inverse * inverse * inverse * apart[axis];
        force[axis] += pull;
        dx[(axis * n) + j] -= pull;
      }
    }
    for (int axis = 0; axis < 3; ++axis) dx[(axis * n) + i] += force[axis];
  }
  return energy;
}

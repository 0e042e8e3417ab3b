// The powers of each point are kept for its residual.
#pragma once

#include <utility>

#include "../workloads/polyfit.hpp"
#include "common.hpp"

inline double by_hand(const double* x, const Data& data, double* dx) {
  Vector powers(data.terms);
  double total = 0;
  for (int p = 0; p < data.points; ++p) {
    const double t = (2.0 * p / (data.points - 1)) - 1;
    double power = 1;
    for (double& entry : powers) entry = std::exchange(power, power * t);
    const double residual = (t < 0 ? -1 : 1) - dot(x, powers.data(), data.terms);
    total += residual * residual;
    add_multiple(dx, -residual, powers.data(), data.terms);
  }
  return total / 2;
}

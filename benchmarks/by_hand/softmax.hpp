// The gradient is the normalised exponentials.
#pragma once

#include "../workloads/softmax.hpp"
#include "common.hpp"

inline double by_hand(const double* x, const Data& data, double* dx) {
  static Vector weights(data.size);
  const double value = soft_maximum(x, weights.data(), data.size);
  add_multiple(dx, 1, weights.data(), data.size);
  return value;
}

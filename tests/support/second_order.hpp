// Compares second derivatives, in each combination of modes, with finite differences of the gradient.
#pragma once

#include "check.hpp"

namespace check {

constexpr Vector direction = {0.5, -1, 0.25, 2, -0.75, 1, 0.125, -0.5, 1.5, -2, 0.375, 1.25};

/// Each is the slope of F along the direction, so its gradient is the Hessian's product with that.
template <Function F>
double slope_forward(const double* x, int n) {
  return ebb::jvp(F)(x, n, direction.data(), nullptr).tangent;
}

inline double along_direction(const Vector& gradient) {
  double sum = 0;
  for (int i = 0; i < size; ++i) sum += gradient[i] * direction[i];
  return sum;
}

template <Function F>
double slope_reverse(const double* x, int n) {
  Vector gradient{};
  ebb::gradient(F)(x, n, gradient.data(), nullptr);
  return along_direction(gradient);
}

template <Function F>
double slope_split(const double* x, int n) {
  Vector gradient{};
  auto [value, context] = ebb::split(F).primal(x, n, gradient.data(), nullptr);
  context.propagate(0.25);
  context.propagate(0.75);
  return along_direction(gradient);
}

}  // namespace check

#define CHECK_OVER_FORWARD(f) CHECK_MODES(check::slope_forward<f>)
#define CHECK_OVER_REVERSE(f) (CHECK_MODES(check::slope_reverse<f>), CHECK_MODES(check::slope_split<f>))
#define CHECK_TWICE(f) (CHECK_OVER_FORWARD(f), CHECK_OVER_REVERSE(f))

// Kinks that cancel give the slope of the smooth function.
// flags: -O0
// flags: -O3 -march=native
#include <algorithm>
#include <cmath>

#include "points.hpp"

namespace {

double softplus(const double* x) { return std::max(x[0], 0.0) + std::log1p(std::exp(-std::fabs(x[0]))); }

double softplus_with_zero_first(const double* x) {
  return std::fmax(0.0, x[0]) + std::log1p(std::exp(-std::fabs(x[0])));
}

double softplus_by_choices(const double* x) {
  return (x[0] > 0 ? x[0] : 0) + std::log1p(std::exp(x[0] < 0 ? x[0] : -x[0]));
}

double softplus_by_difference(const double* x) { return std::fdim(x[0], 0) + std::log1p(std::exp(-std::fabs(x[0]))); }

double log_add_exp(const double* x) { return std::max(x[0], x[1]) + std::log1p(std::exp(-std::fabs(x[0] - x[1]))); }

double log_add_exp_by_order(const double* x) {
  const double high = std::max(x[0], x[1]);
  return high + std::log1p(std::exp(std::min(x[0], x[1]) - high));
}

double log_sum_exp(const double* x) {
  const double high = *std::max_element(x, x + 3);
  return high + std::log(std::exp(x[0] - high) + std::exp(x[1] - high) + std::exp(x[2] - high));
}

double huber(const double* x) {
  const double size = std::fabs(x[0]);
  return size < 1 ? 0.5 * size * size : size - 0.5;
}

double gaussian(const double* x) {
  const double distance = std::sqrt((x[0] * x[0]) + (x[1] * x[1]));
  return std::exp(-distance * distance);
}

double planar_square(const double* x) { return std::pow(std::hypot(x[0], x[1]), 2); }

double spatial_distance(const double* x) { return std::hypot(x[0], x[1], x[2]); }

double norm(const double* x) { return std::sqrt((x[0] * x[0]) + (x[1] * x[1])); }

/// Each is zero whatever x[0] is, while the limit is zero.
double empty_clamps(const double* x) {
  const double limit = std::floor(x[1]);
  const double v = x[0];
  return std::clamp(v, -limit, limit) + std::max(-limit, std::min(2 * v, limit)) +
         std::fmin(std::fmax(3 * v, -limit), limit);
}

double cosine_of_root(const double* x) { return std::cos(std::sqrt(x[0])); }

double cosine_of_distance(const double* x) { return std::cos(x[2] * std::hypot(x[0], x[1])); }

double matern(const double* x) {
  const double r = std::sqrt(5 * ((x[0] * x[0]) + (x[1] * x[1]))) / x[2];
  return (1 + r + (r * r / 3)) * std::exp(-r);
}

double log_cosh(const double* x) {
  const double size = std::fabs(x[0]);
  return size + std::log1p(std::exp(-2 * size));
}

double logistic(const double* x) {
  const double small = std::exp(-std::fabs(x[0]));
  return x[0] >= 0 ? 1 / (1 + small) : small / (1 + small);
}

double logistic_of_gap(const double* x) {
  const double upper = 1 / (1 + std::exp(-std::fabs(x[0] - x[1])));
  return x[0] > x[1] ? upper : 1 - upper;
}

double with_integer_sign(const double* x) {
  const int sign = x[0] < 0 ? -1 : 1;
  return sign * std::tanh(std::fabs(x[0]));
}

double with_three_signs(const double* x) {
  const int sign = static_cast<int>(x[0] > 0) - static_cast<int>(x[0] < 0);
  return sign * std::sinh(x[1] * std::fabs(x[0]));
}

double with_copied_sign(const double* x) { return std::copysign(std::tanh(std::fabs(x[0])), x[0]); }

double with_own_size(const double* x) {
  const double size = x[0] < 0 ? -x[0] : x[0];
  const double inverse = std::log(size + std::sqrt((size * size) + 1));
  return std::signbit(x[0]) ? -inverse : inverse;
}

/// This choice between z and -z is no absolute value.
double folded_back(const double* x) { return (x[0] < 0 ? -2 : 3) * (x[0] > 0 && x[0] < 2 ? x[0] : -x[0]); }

void check_at_the_edge() {
  const double zero = 0;
  double slope = 0;
  double curvature = 0;
  ebb::gradient(cosine_of_root)(&zero, &slope);
  ebb::hessian(cosine_of_root, 1)(&zero, &curvature);
  check::near(slope, -0.5, "the slope of cos(sqrt(s)) at 0");
  check::near(curvature, 1.0 / 12, "its curvature");
  const auto saturated = [](double x) { return std::tanh(x); };
  check::near(ebb::differentiate(saturated)(-20) * std::pow(std::cosh(20), 2), 1, "the slope of tanh in its tail");
}

}  // namespace

int main() {
  CHECK_ALL(softplus, {0}, {0.5}, {-0.5});
  CHECK_SLOPES(softplus_with_zero_first, {0}, {0.5});
  CHECK_SLOPES(softplus_by_choices, {0}, {0.5});
  CHECK_SLOPES(softplus_by_difference, {0}, {0.5});
  CHECK_ALL(log_add_exp, {0, 0}, {2, 2}, {1, 2});
  CHECK_ALL(log_add_exp_by_order, {1, 2});
  CHECK_SLOPES(log_add_exp_by_order, {0, 0}, {2, 2});
  CHECK_ALL(log_sum_exp, {0, 0, 0}, {1, 2, 2});
  CHECK_ALL(huber, {0}, {0.5}, {2});
  CHECK_ALL(gaussian, {0, 0}, {0.5, 0});
  CHECK_ALL(planar_square, {0, 0}, {3, 4});
  CHECK_ALL(spatial_distance, {0, 3, 4}, {0, 0, 2}, {1, 1, 1});
  CHECK_SLOPES(spatial_distance, {0, 0, 0});
  CHECK_SLOPES(norm, {0, 0});
  CHECK_SLOPES(empty_clamps, {0, 0.5}, {0, 1.5}, {0.4, 1.5});
  CHECK_ALL(cosine_of_distance, {0, 0, 2}, {0.3, 0.4, 2});
  CHECK_ALL(matern, {0, 0, 2}, {0.3, 0.4, 2});
  CHECK_ALL(log_cosh, {0}, {0.5});
  CHECK_ALL(logistic, {0}, {-0.0}, {0.5}, {-0.5});
  CHECK_SLOPES(logistic_of_gap, {1, 1}, {1, 2});
  CHECK_SLOPES(with_integer_sign, {0}, {-0.5});
  CHECK_SLOPES(with_three_signs, {0, 2}, {-0.5, 2});
  CHECK_SLOPES(with_copied_sign, {0}, {-0.0}, {-0.5});
  CHECK_SLOPES(with_own_size, {0}, {-0.0}, {-0.5});
  CHECK_SLOPES(folded_back, {3}, {1});
  check_at_the_edge();
  return check::failures;
}

#include "gradient_report.hpp"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <ctime>
#include <limits>
#include <stdexcept>

#include "../common/lbfgs.hpp"

namespace {

constexpr int directions = 4;
constexpr double step = 1e-6;
constexpr double relative_tolerance = 1e-5;

double central_difference(const Data& data, const std::vector<double>& direction) {
  std::vector<double> above = data.start, below = data.start;
  add_scaled(above, step, direction);
  add_scaled(below, -step, direction);
  return (objective(above, data) - objective(below, data)) / (2 * step);
}

/// Processor seconds for one call. Short work is repeated until the clock can resolve it.
template <class Work>
double seconds_per_call(const Work& work) {
  const std::clock_t start = std::clock();
  int calls = 0;
  do {
    [[maybe_unused]] const volatile double kept = work();
    ++calls;
  } while (std::clock() - start < CLOCKS_PER_SEC / 50);
  return static_cast<double>(std::clock() - start) / CLOCKS_PER_SEC / calls;
}

}  // namespace

bool check_gradient(const Data& data) {
  const double value = objective(data.start, data);
  if (!std::isfinite(value))
    throw std::runtime_error("the objective overflows at the starting point: the instance's numbers are too large");
  std::vector<double> gradient;
  const double same_value = objective_and_gradient(data.start, data, gradient);
  const double norm = std::sqrt(dot(gradient, gradient));
  std::printf("Objective at the start, with the prior: %.12g (gradient norm %.6g)\n\n", value, norm);

  // The slope along a random direction is of the size of the norm. A difference quotient also magnifies rounding.
  const double rounding = 1000 * std::numeric_limits<double>::epsilon() * std::fabs(value);
  const double tolerance = relative_tolerance * norm + rounding / step;
  bool right = std::isfinite(norm) && std::fabs(same_value - value) <= rounding + 1e-10 * std::fabs(value);
  std::printf("%9s  %18s  %18s\n", "direction", "slope from Ebb", "finite difference");
  for (int i = 1; i <= directions; ++i) {
    const std::vector<double> direction = sample(gradient.size(), -1, 1, i);
    const double slope = dot(gradient, direction), expected = central_difference(data, direction);
    std::printf("%9d  %18.8g  %18.8g\n", i, slope, expected);
    right = right && std::fabs(slope - expected) <= tolerance;
  }
  std::printf("Gradient check: %s\n\n", right ? "passed" : "FAILED");
  return right;
}

void print_gradient_cost(const Data& data) {
  std::vector<double> gradient;
  double plain = std::numeric_limits<double>::infinity(), with_gradient = plain;
  // The best of interleaved rounds is the figure that other processes disturb least.
  for (int round = 0; round < 3; ++round) {
    plain = std::min(plain, seconds_per_call([&] { return objective(data.start, data); }));
    with_gradient =
        std::min(with_gradient, seconds_per_call([&] { return objective_and_gradient(data.start, data, gradient); }));
  }
  std::printf("One gradient costs %.2f plain calls (%.3g ms against %.3g ms) and gives all %zu derivatives.\n",
              with_gradient / plain, 1e3 * with_gradient, 1e3 * plain, gradient.size());
}

// Include it after the functions. With the plugin, `same` prints numbers, and with FROM_TEXT it compares with those.
#pragma once

#include <algorithm>
#include <iostream>
#include <vector>

#include "../support/expect.hpp"

#ifdef FROM_TEXT
#include <derivatives.hpp>
#else
#include <ebb/ebb.hpp>
#endif

namespace check {

inline void same(const char* name, const std::vector<double>& numbers, [[maybe_unused]] double tolerance = 1e-13) {
#ifdef FROM_TEXT
  std::vector<double> expected(numbers.size());
  double sum = 0;
  double largest = 0;
  for (double& number : expected) {
    std::cin >> number;
    sum += std::fabs(number);
    largest = std::max(largest, std::fabs(number));
  }
  // Rounding grows with the number of terms, but a long vector must not hide a wrong entry.
  const double scale = std::min(sum, 100 * largest);
  const auto is_near = [&](double a, double b) { return std::fabs(a - b) <= tolerance * scale; };
  that(std::cin && std::equal(numbers.begin(), numbers.end(), expected.begin(), is_near), name);
#else
  that(std::all_of(numbers.begin(), numbers.end(), [](double number) { return std::isfinite(number); }), name);
  for (const double number : numbers) std::printf("%.17g\n", number);
#endif
}

/// Each of the three takes the point, its size and a companion, and returns the value. The second adds the tangent.
template <class Gradient, class Jvp, class Split>
void same_in_all_modes(const char* name, Gradient gradient, Jvp jvp, Split split, double tolerance = 1e-13) {
  constexpr int size = 12;
  const std::vector<double> x = {0.375,   0.90625, 1.21875, 0.53125, 1.40625, 0.75,
                                 1.09375, 0.4375,  0.96875, 1.3125,  0.625,   0.84375};
  std::vector<double> found(size);
  std::vector<double> values{gradient(x.data(), size, found.data()), gradient(x.data(), size, nullptr)};
  same(name, found, tolerance);
  values.push_back(jvp(x.data(), size, x.data()));
  found.assign(size, 0);
  values.push_back(split(x.data(), size, found.data()));
  same(name, found, tolerance);
  same(name, values, tolerance);
}

}  // namespace check

// A request must name its function, so these are macros. `name` is the function's in the text.
#ifdef FROM_TEXT
#define SAME_AS(f, name, ...)                                                                                 \
  check::same_in_all_modes(                                                                                   \
      #f, [](const double* x, int n, double* dx) { return derivatives::name##_gradient(x, n, dx, nullptr); }, \
      [](const double* x, int n, const double* dx) {                                                          \
        const auto [value, tangent] = derivatives::name##_jvp(x, n, dx, nullptr);                             \
        return value + tangent;                                                                               \
      },                                                                                                      \
      [](const double* x, int n, double* dx) {                                                                \
        derivatives::Tape tape;                                                                               \
        const auto [value, frame] = derivatives::name##_split_primal(tape, x, n, dx, nullptr);                \
        for (const double seed : {0.25, 0.5}) derivatives::name##_split_propagate(tape, frame, seed);         \
        return value;                                                                                         \
      },                                                                                                      \
      __VA_ARGS__)
#else
#define SAME_AS(f, name, ...)                                                                     \
  check::same_in_all_modes(                                                                       \
      #f, [](const double* x, int n, double* dx) { return ebb::gradient(f)(x, n, dx, nullptr); }, \
      [](const double* x, int n, const double* dx) {                                              \
        const auto [value, tangent] = ebb::jvp(f)(x, n, dx, nullptr);                             \
        return value + tangent;                                                                   \
      },                                                                                          \
      [](const double* x, int n, double* dx) {                                                    \
        auto [value, context] = ebb::split(f).primal(x, n, dx, nullptr);                          \
        for (const double seed : {0.25, 0.5}) context.propagate(seed);                            \
        return value;                                                                             \
      },                                                                                          \
      __VA_ARGS__)
#endif
#define SAME(f) SAME_AS(f, f, 1e-13)

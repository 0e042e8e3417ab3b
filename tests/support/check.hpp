// Compares compiled derivatives with finite differences, and with each other.
#pragma once

#include <algorithm>
#include <array>
#include <ebb/ebb.hpp>

#include "expect.hpp"

namespace check {

inline void agrees(const ebb::Check& result, int line = __builtin_LINE()) {
  that(result && result.entries > 0, result.text().c_str(), line);
}

constexpr int size = 12;
using Vector = std::array<double, size>;
constexpr Vector point = {0.375,   0.90625, 1.21875, 0.53125, 1.40625, 0.75,
                          1.09375, 0.4375,  0.96875, 1.3125,  0.625,   0.84375};

/// The step of the finite differences, their tolerance, and the tolerance between modes.
struct Precision {
  double step;
  double tolerance;
  double rounding;
};
constexpr Precision in_double{0x1p-13, 1e-7, 1e-12};
constexpr Precision in_float{0x1p-8, 1e-3, 1e-5};

using Function = double (*)(const double*, int);

/// Extrapolated central differences.
inline double slope(Function f, int i, double step) {
  const auto quotient = [&](double h) {
    Vector above = point;
    Vector below = point;
    above[i] += h;
    below[i] -= h;
    return (f(above.data(), size) - f(below.data(), size)) / (2 * h);
  };
  return ((4 * quotient(step)) - quotient(2 * step)) / 3;
}

struct Derivatives {
  double (*gradient)(const double*, int, double*, int*);
  ebb::ValueAndTangent<double> (*jvp)(const double*, int, const double*, const int*);
  ebb::ValueAndContext<double> (*primal)(const double*, int, double*, int*);
};

/// Compares reverse mode with finite differences, and the other modes with it to rounding error.
inline void modes(const char* name, Function f, const Derivatives& of, Precision precision = in_double,
                  int line = __builtin_LINE()) {
  const double value = f(point.data(), size);
  Vector reverse{};
  near(of.gradient(point.data(), size, reverse.data(), nullptr), value, name, precision.rounding, line);
  near(of.gradient(point.data(), size, nullptr, nullptr), value, name, precision.rounding, line);

  Vector split{};
  Vector input = point;
  auto [split_value, context] = of.primal(input.data(), size, split.data(), nullptr);
  near(split_value, value, name, precision.rounding, line);
  input.fill(-1);  // the context holds all that it needs
  context.propagate(0.25);
  context.propagate(0.75);

  double scale = 1e-3;
  for (const double entry : reverse) scale = std::max(scale, std::fabs(entry));
  for (int i = 0; i < size; ++i) {
    Vector direction{};
    direction[i] = 1;
    const auto [forward_value, tangent] = of.jvp(point.data(), size, direction.data(), nullptr);
    const double expected = slope(f, i, precision.step);
    const auto agree = [&](double a, double b, double tolerance) { return std::fabs(a - b) <= tolerance * scale; };
    near(forward_value, value, name, precision.rounding, line);
    if (agree(reverse[i], expected, precision.tolerance) && agree(tangent, reverse[i], precision.rounding) &&
        agree(split[i], reverse[i], precision.rounding))
      continue;
    std::printf("%s, entry %d: differences %.15g, reverse %.15g, forward %.15g, split %.15g\n", name, i, expected,
                reverse[i], tangent, split[i]);
    failures = 1;
    return;
  }
}

/// The gradient is the same when it gets only a fraction of what a context takes.
inline void fits(const Derivatives& of, std::size_t fraction, int line = __builtin_LINE()) {
  Vector expected{};
  Vector found{};
  auto [value, context] = of.primal(point.data(), size, expected.data(), nullptr);
  context.propagate(1);
  const std::size_t usual = ebb::memory_limit(context.bytes() / fraction);
  near(of.gradient(point.data(), size, found.data(), nullptr), value, "the value", 1e-12, line);
  ebb::memory_limit(usual);
  for (int i = 0; i < size; ++i) near(found[i], expected[i], "an entry", 1e-11, line);
}

}  // namespace check

// A request must name its function, so these are macros.
#define DERIVATIVES(f) \
  check::Derivatives { ebb::gradient(f), ebb::jvp(f), ebb::split(f).primal }
#define CHECK_MODES(f) check::modes(#f, f, DERIVATIVES(f))
#define CHECK_MODES_IN_FLOAT(f) check::modes(#f, f, DERIVATIVES(f), check::in_float)
#define CHECK_ARGUMENTS(f, ...) \
  (check::agrees(ebb::check_gradient(f)(__VA_ARGS__)), check::agrees(ebb::check_jvp(f)(__VA_ARGS__)))

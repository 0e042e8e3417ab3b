// Compares the first two derivatives of an expression in x with reference values, which are mpmath's at 40 digits.
#pragma once

#include <ebb/ebb.hpp>
#include <initializer_list>

#include "../support/expect.hpp"

namespace check {

struct Reference {
  double x;
  double slope;
  double curvature;
};

/// The tolerance is relative, except beside an expected zero.
inline void has_digits(double found, double expected, double tolerance, const char* name, int line) {
  const double scale = expected == 0 ? 1 : std::fabs(expected);
  near(found / scale, expected / scale, name, tolerance, line);
}

template <class Function, class Gradient, class Second>
void references(const char* name, Function f, Gradient gradient, Second second, std::initializer_list<Reference> all,
                int line) {
  for (const auto [x, slope, curvature] : all) {
    double found = 0;
    has_digits(gradient(x, &found), f(x), 1e-15, name, line);
    has_digits(found, slope, 1e-9, name, line);
    has_digits(second(x), curvature, 1e-6, name, line);
  }
}

}  // namespace check

#define CHECK_FUNCTION(expression, ...)                                                                     \
  {                                                                                                         \
    const auto f = [](double x) -> double { return expression; };                                           \
    check::references(#expression, f, ebb::gradient(f), ebb::differentiate<2>(f), {__VA_ARGS__}, __LINE__); \
  }

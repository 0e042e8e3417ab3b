// Dual numbers: a derivative that shares no code with Ebb.
#pragma once

#include <cmath>
#include <type_traits>

namespace random_programs {

/// Set by a comparison that a different rounding could turn around.
inline bool met_near_tie = false;

template <class T>
struct Dual {
  T value = 0;
  long double tangent = 0;
  long double bound = 0;  ///< The tangent with no cancellation, which limits its rounding error.

  Dual() = default;
  Dual(T constant) : value(constant) {}
  Dual(T of_value, long double of_tangent, long double of_bound)
      : value(of_value), tangent(of_tangent), bound(of_bound) {}
  template <class Other>
  explicit Dual(Dual<Other> other) : Dual(static_cast<T>(other.value), other.tangent, other.bound) {}

  /// The partials have rounding errors of their own, even where they are zero.
  static Dual chain(T y, Dual a, long double by_a, Dual b = {}, long double by_b = 0) {
    constexpr long double slack = 0.01;
    return {y, (by_a * a.tangent) + (by_b * b.tangent),
            ((std::fabs(by_a) + slack) * a.bound) + ((std::fabs(by_b) + slack) * b.bound)};
  }

  friend Dual operator+(Dual a, Dual b) { return chain(a.value + b.value, a, 1, b, 1); }
  friend Dual operator-(Dual a, Dual b) { return chain(a.value - b.value, a, 1, b, -1); }
  friend Dual operator*(Dual a, Dual b) { return chain(a.value * b.value, a, b.value, b, a.value); }
  friend Dual operator/(Dual a, Dual b) {
    return chain(a.value / b.value, a, 1.0L / b.value, b, -1.0L * a.value / b.value / b.value);
  }
  friend Dual operator-(Dual a) { return chain(-a.value, a, -1); }
  friend Dual sin(Dual a) { return chain(std::sin(a.value), a, std::cos(a.value)); }
  friend Dual cos(Dual a) { return chain(std::cos(a.value), a, -std::sin(a.value)); }
  friend Dual atan(Dual a) { return chain(std::atan(a.value), a, 1 / (1.0L + (a.value * a.value))); }
  friend Dual exp(Dual a) { return chain(std::exp(a.value), a, std::exp(a.value)); }
  friend Dual sqrt(Dual a) { return chain(std::sqrt(a.value), a, 0.5L / std::sqrt(a.value)); }
  friend Dual fabs(Dual a) { return chain(std::fabs(a.value), a, (Dual() < a) - (a < Dual())); }
  Dual& operator+=(Dual b) { return *this = *this + b; }
  Dual& operator-=(Dual b) { return *this = *this - b; }
  Dual& operator*=(Dual b) { return *this = *this * b; }

  friend bool operator<(Dual a, Dual b) {
    met_near_tie |= a.value != b.value && std::fabs(a.value - b.value) < 1e-6 * (1 + std::fabs(a.value));
    return a.value < b.value;
  }
};

}  // namespace random_programs

// Options and attributes that change the code which Clang generates.
// flags: -O2 -ffp-model=strict
// flags: -O0 -ftrapping-math -save-temps=obj
#include <immintrin.h>

#include <array>
#include <cfenv>
#include <ebb/ebb.hpp>

#include "../support/expect.hpp"

namespace {

double mixed(double x) {
  const auto narrow = static_cast<float>(x);
  const int whole = static_cast<int>(x);
  const double chosen = x > 1 ? std::sin(x) / x : std::exp(x);
  return chosen + std::fma(x, x, narrow) + (whole * std::sqrt(x)) + (std::floor(x) * std::fmax(x, 1));
}

double mixed_slope(double x) {
  return (std::cos(x) / x) - (std::sin(x) / (x * x)) + (2 * x) + 1 + (1 / std::sqrt(x)) + 2;
}

double cube(double x) { return x * x * x; }

/// The two products are the same expression, and differ only by their rounding.
double by_modes(double x) {
#pragma STDC FENV_ACCESS ON
  std::fesetround(FE_UPWARD);
  const double above = x * x;
  const double ceiling = std::nearbyint(x) + static_cast<double>(std::lrint(x));
  std::fesetround(FE_DOWNWARD);
  const double below = x * x;
  const double floor = std::nearbyint(x);
  std::fesetround(FE_TONEAREST);
  return (above > below ? above : 0) + (((10 * ceiling) + floor) * x);
}

__attribute__((target("avx2"))) inline __m256d stepped(__m256d v) { return _mm256_mul_pd(v, _mm256_ceil_pd(v)); }

__attribute__((target("avx2"))) double wide(const double* x) {
  const __m256d v = _mm256_loadu_pd(x);
  std::array<double, 4> lanes{};
  _mm256_storeu_pd(lanes.data(), _mm256_movemask_pd(v) == 0 ? stepped(v) : v);
  return lanes[0] + lanes[1] + lanes[2] + lanes[3];
}

double dispatched(const double* x) {
  if (__builtin_cpu_supports("avx2")) return wide(x);
  double sum = 0;
  for (int i = 0; i < 4; ++i) sum += x[i] * std::ceil(x[i]);
  return sum;
}

/// It is recursive, so its derivative is a function of its own, which takes the lanes in registers.
__attribute__((target("avx2"))) double wide_power(double x, int n) { return n == 0 ? 1 : x * wide_power(x, n - 1); }

void powers(const double* x, double* y) {
  for (int i = 0; i < 4; ++i) y[i] = wide_power(x[i], 2);
}

__attribute__((target_clones("avx2", "default"))) double cloned(double x) { return x * x; }

double through_clones(double x) { return x * cloned(x); }

void check_strict_arithmetic() {
  double dx = 0;
  check::near(ebb::gradient(mixed)(2.5, &dx), mixed(2.5), "the value");
  check::near(dx, mixed_slope(2.5), "the gradient");
  check::near(ebb::differentiate(mixed)(2.5), mixed_slope(2.5), "the forward derivative");
  check::near(ebb::differentiate<2>(cube)(2), 12, "the second derivative");

  dx = 0;
  check::that(ebb::gradient(by_modes)(2.1, &dx) == by_modes(2.1), "each operation rounds in its own mode");
  check::near(dx, 4.2 + 62, "the gradient across changes of mode");
  check::near(ebb::differentiate<2>(by_modes)(2.1), 2, "its second derivative");
}

void check_targets() {
  const std::array<double, 4> x{0.5, 1.5, 2.5, 3.5};
  std::array<double, 4> found{};
  ebb::gradient(dispatched)(x.data(), found.data());
  check::that(found == std::array<double, 4>{1, 2, 3, 4}, "a kernel that is chosen at run time has its gradient");
  check::near(ebb::differentiate(through_clones)(2), 12, "a function with clones");
  if (!__builtin_cpu_supports("avx2")) return;
  std::array<double, 16> matrix{};
  ebb::jacobian(powers, 4, 4)(x.data(), matrix.data());
  for (int i = 0; i < 16; ++i) check::near(matrix[i], i % 5 == 0 ? 2 * x[i / 5] : 0, "an entry of the Jacobian");
}

}  // namespace

int main() {
  check_strict_arithmetic();
  check_targets();
  return check::failures;
}

// The standard library's functions at the arguments for which its code has special cases.
// flags: -O1 -std=c++20
#include <cmath>
#include <complex>

#include "points.hpp"
#include "special_points.hpp"

namespace {

double interpolated(const double* x) { return std::lerp(x[0], x[1], x[2]); }

double real_power(const double* x) { return std::pow(std::complex(x[0], x[1]), x[2]).imag(); }

double power_of_zero(const double* x) { return std::pow(0.0, std::complex(x[0], -1.0)).real(); }

}  // namespace

int main() {
  CHECK_ALL(interpolated, {2, 5, 1}, {3, 3, 0.25}, {0, 0, 0});
  CHECK_ALL(real_power, {2, 0, 1.5}, {2, 0.1, 1.5});
  CHECK_SLOPES(power_of_zero, {2});

  CHECK_FUNCTION(std::legendre(3, x), {1, 6, 15}, {-1, 6, -15}, {0, -1.5, 0});
  CHECK_FUNCTION(std::legendre(60, x), {1, 1830, 1673535});
  CHECK_FUNCTION(std::assoc_legendre(3, 2, x), {1, -30, -90}, {0.5, 3.75, -45});
  CHECK_FUNCTION(std::sph_legendre(3, 1, x), {0, -1.2927207364566, 0}, {2, -1.1300324347638, -0.942425734259093});
  CHECK_FUNCTION(std::assoc_laguerre(4, 2, x), {0, -20, 15}, {1.5, -3.6875, 7.125});
  CHECK_FUNCTION(std::cyl_bessel_j(1, x), {0, 0.5, 0}, {1, 0.325147100813033, -0.325147100813033},
                 {5, -0.112080943796045, 0.336892160847016});
  CHECK_FUNCTION(std::cyl_bessel_i(0, x), {0, 0, 0.5}, {3, 3.95337021740261, 3.56300251339749});
  CHECK_FUNCTION(std::cyl_bessel_j(x, 7.0), {0, -0.0407617625049603, -0.733784371671996},
                 {1, -0.432560116941671, 0.04398562317316}, {2.5, 0.147729353937838, 0.400695371060149});
  CHECK_FUNCTION(std::cyl_bessel_k(x, 3.0), {0.5, 0.0052334094509067, 0.011174135356289},
                 {1, 0.0115798347954264, 0.0146908707617826}, {1.5, 0.0205283837872386, 0.0218767264095943});
  CHECK_FUNCTION(std::cyl_neumann(x, 1.5), {1, -0.62143866801145, 0.429179502152791},
                 {2.5, -1.0338860955107, -1.42886662335389});
  CHECK_FUNCTION(std::sph_bessel(1, x), {0, 0.333333333333333, 0}, {1e-06, 0.333333333333233, -1.99999999999976e-7},
                 {4, -0.247255998456561, 0.0220310936265176});
  CHECK_FUNCTION(std::riemann_zeta(x), {-2, -0.0304484570583933, -0.0657635161874252},
                 {0, -0.918938533204673, -2.00635645590858}, {2, -0.937548254315844, 1.9892802342989});
  CHECK_FUNCTION(std::ellint_2(0.5, x), {0, 1, 0}, {1, 0.90718335822016, -0.12529129566068});
  CHECK_FUNCTION(std::comp_ellint_1(x), {0, 0, 0.785398163397448}, {0.5, 0.54173184861328, 1.88651257400794});
  return check::failures;
}

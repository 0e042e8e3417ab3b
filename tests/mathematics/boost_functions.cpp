// Boost's functions and distributions at whole numbers, zeros and end points, and its root finders.
// flags: -O0
#include <boost/math/distributions/normal.hpp>
#include <boost/math/distributions/students_t.hpp>
#include <boost/math/special_functions/bessel.hpp>
#include <boost/math/special_functions/beta.hpp>
#include <boost/math/tools/roots.hpp>
#include <boost/math/tools/toms748_solve.hpp>

#include "special_points.hpp"

namespace {

namespace math = boost::math;

double by_bisection(double a) {
  return math::tools::bisect([a](double t) { return (t * t) - a; }, 0.0, 8.0, math::tools::eps_tolerance<double>())
      .first;
}

double by_bracketing(double a) {
  boost::uintmax_t steps = 100;
  return math::tools::bracket_and_solve_root([a](double t) { return (t * t) - a; }, 2.0, 2.0, true,
                                             math::tools::eps_tolerance<double>(), steps)
      .second;
}

double by_newton(double a) {
  return math::tools::newton_raphson_iterate([a](double t) { return std::pair((t * t) - a, 2 * t); }, 2.0, 0.0, 8.0,
                                             50);
}

}  // namespace

int main() {
  CHECK_FUNCTION(by_bisection(x), {4, 0.25, -1.0 / 32}, {9, 1.0 / 6, -1.0 / 108});
  CHECK_FUNCTION(by_bracketing(x), {4, 0.25, -1.0 / 32}, {9, 1.0 / 6, -1.0 / 108});
  CHECK_FUNCTION(by_newton(x), {4, 0.25, -1.0 / 32}, {9, 1.0 / 6, -1.0 / 108});

  CHECK_FUNCTION(math::erf(x), {0, 1.12837916709551, 0}, {1, 0.415107497420595, -0.830214994841189});
  CHECK_FUNCTION(math::erfc(x), {0, -1.12837916709551, 0}, {9, -7.49207342824597e-36, 1.34857321708428e-34});
  CHECK_FUNCTION(math::erf_inv(x), {0, 0.886226925452758, 0}, {0.5, 1.11258481897195, 1.1807463499934});
  CHECK_FUNCTION(math::tgamma(x), {1, -0.577215664901533, 1.97811199065595}, {3, 1.84556867019693, 2.49292999190269},
                 {-0.5, -0.12935358979554, -31.6777692439947});
  CHECK_FUNCTION(math::lgamma(x), {1, -0.577215664901533, 1.64493406684823}, {2, 0.422784335098467, 0.644934066848226},
                 {30, 3.38443813268552, 0.0338950603577399});
  CHECK_FUNCTION(math::cos_pi(x), {0.5, -3.14159265358979, 0}, {1, 0, 9.86960440108936});
  CHECK_FUNCTION(math::beta(x, 2.0), {1, -0.75, 1.75}, {3, -0.0486111111111111, 0.0428240740740741});
  CHECK_FUNCTION(math::gamma_p(x, 2.0), {1, -0.22082542621186, -0.148561862457018},
                 {1.5, -0.27743356420871, -0.0740933875104823}, {4, -0.130262311470668, 0.0928664393860975});
  CHECK_FUNCTION(math::gamma_p(1.0, x), {0, 1, -1}, {1, 0.367879441171442, -0.367879441171442});
  CHECK_FUNCTION(math::ibeta(x, 3.0, 0.25), {1, -0.403013927522437, 0.146969275668428},
                 {2, -0.228053602324346, 0.164480846925022}, {2.3, -0.181925395698005, 0.142491896302007});
  CHECK_FUNCTION(math::ibeta(2.0, 1.0, x), {0, 0, 2}, {1, 2, 2});
  CHECK_FUNCTION(math::cyl_bessel_j(1, x), {0, 0.5, 0}, {3, -0.373071607743912, -0.177028538330639});
  CHECK_FUNCTION(cdf(math::normal(1, 2), x), {1, 0.199471140200716, 0}, {-9, 7.43359757367149e-7, 1.85839939341787e-6});
  CHECK_FUNCTION(quantile(math::normal(), x), {0.5, 2.506628274631, 0}, {0.01, 37.5204361572952, -3274.99329026856});
  CHECK_FUNCTION(cdf(math::students_t(4), x), {0, 0.375, 0}, {1, 0.21466252583998, -0.21466252583998});
  return check::failures;
}

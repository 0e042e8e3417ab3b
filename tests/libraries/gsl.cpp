// GSL's special functions have GSL's own values, and derivatives in every mode.
#include <gsl/gsl_sf.h>

#include "../support/second_order.hpp"

double special(const double* x, int n) {
  double sum = 0;
  for (int i = 1; i < n; ++i) {
    const double positive = 0.5 + (x[i] * x[i]);
    sum += gsl_sf_erf(x[i]) * gsl_sf_erfc(x[i - 1]) + gsl_sf_bessel_J0(x[i]) * gsl_sf_bessel_J1(x[i - 1]);
    sum += gsl_sf_bessel_Y0(positive) * gsl_sf_bessel_Y1(positive) + gsl_sf_expm1(x[i]) * gsl_sf_log_1plusx(positive);
    sum += gsl_sf_gamma(positive);
  }
  return sum;
}

/// The vector's destructor makes each call an `invoke`.
double beside_cleanup(const double* x, int n) {
  std::vector<double> values(x, x + n);
  for (double& value : values) value = gsl_sf_erf(value);
  return values.front() * values.back();
}

double at_one_point(double x) { return gsl_sf_gamma(x + 1) + gsl_sf_bessel_J1(x) + gsl_sf_log_1plusx(x); }

int main() {
  CHECK_MODES(special);
  CHECK_MODES(beside_cleanup);
  CHECK_OVER_FORWARD(special);
  double slope = 0;
  check::that(ebb::gradient(at_one_point)(0.3, &slope) == at_one_point(0.3), "the value is GSL's");
  constexpr double eulers_constant = 0.57721566490153286;
  check::near(ebb::differentiate(at_one_point)(0), -eulers_constant + 0.5 + 1, "the slope at zero");
  return check::failures;
}

// Complex numbers, random numbers and the special functions.
#include <cmath>
#include <complex>
#include <random>
#include <vector>

#include "../support/check.hpp"

template <class T>
double complex_arithmetic(const double* x, int n) {
  std::vector<std::complex<T>> z;
  for (int i = 0; i < n; i += 2) z.emplace_back(x[i], x[i + 1]);
  std::complex<T> w = 1;
  for (const auto& each : z) w = (w * each + T(1)) / (std::conj(each) + w);
  return std::norm(w) + std::abs(w) * std::arg(w * z[2]) + (T(2) / w).imag();
}

template <class T>
double complex_functions(const double* x, int) {
  const std::complex<T> a(x[0], x[1]);
  const std::complex<T> b(-x[2], x[3]);
  const std::complex<T> sum = std::exp(a) + std::log(b) + std::sqrt(b) + std::pow(a, b) + std::pow(a, 3) +
                              std::pow(b, T(1.5)) + std::sin(a) + std::cos(b) + std::tan(a) + std::sinh(b) +
                              std::cosh(a) + std::tanh(b) + std::asin(a) + std::acos(b) + std::atan(a) + std::asinh(b) +
                              std::acosh(a) + std::atanh(b) + std::log10(a) + std::proj(b) +
                              std::polar(T(x[4]), T(x[5]));
  return sum.real() + (2 * sum.imag());
}

double samples(const double* x, int) {
  std::mt19937_64 engine(7);  // NOLINT(bugprone-random-generator-seed)
  std::normal_distribution<> normal(x[0], x[1]);
  std::uniform_real_distribution<> uniform(x[2], x[2] + x[3]);
  std::exponential_distribution<> exponential(x[4]);
  std::lognormal_distribution<> lognormal(x[5], x[6]);
  std::weibull_distribution<> weibull(x[7], x[8]);
  std::gamma_distribution<> gamma(1 + x[9], x[10]);
  std::cauchy_distribution<> cauchy(x[11], x[0]);
  std::student_t_distribution<> student(3 + x[1]);
  std::piecewise_linear_distribution<> piecewise(x + 0, x + 3, x + 4);
  std::discrete_distribution<> pick(x, x + 4);
  std::poisson_distribution<> poisson(x[2]);
  double sum = 0;
  for (int i = 0; i < 5; ++i) {
    sum += normal(engine);
    sum += uniform(engine);
    sum += exponential(engine);
    sum += lognormal(engine);
    sum += weibull(engine);
    sum += gamma(engine);
    sum += std::atan(cauchy(engine));
    sum += student(engine);
    sum += piecewise(engine);
    sum += x[pick(engine)];
    sum += x[3] * poisson(engine);
  }
  return sum;
}

double polynomials(const double* x, int) {
  return std::legendre(4, x[0]) + std::assoc_legendre(3, 2, x[3]) + std::hermite(5, x[1]) + std::laguerre(3, x[2]) +
         std::assoc_laguerre(4, 2, x[4]) + std::sph_legendre(3, 1, x[5]) + std::beta(x[6], x[7]) +
         std::hypot(x[8], x[9], x[10]);
}

double bessels(const double* x, int) {
  return std::cyl_bessel_j(1.5, x[0]) + std::cyl_bessel_j(x[1], 9 * x[2]) + std::cyl_bessel_i(2, x[3]) +
         std::cyl_bessel_k(0.3, x[4]) + std::cyl_neumann(1, 3 * x[5]) + std::sph_bessel(2, x[6]) +
         std::sph_neumann(1, x[7]) + std::cyl_bessel_k(x[8], x[9]);
}

double integrals(const double* x, int) {
  return std::comp_ellint_1(x[0]) + std::comp_ellint_2(x[3]) + std::comp_ellint_3(x[5], x[7]) +
         std::ellint_1(x[10], x[1]) + std::ellint_2(x[11], x[2]) + std::ellint_3(x[0], x[3], x[4]) + std::expint(x[6]) +
         std::expint(-x[8]) + std::riemann_zeta(2 + x[9]);
}

int main() {
  CHECK_MODES(complex_arithmetic<double>);
  CHECK_MODES(complex_arithmetic<long double>);
  CHECK_MODES_IN_FLOAT(complex_arithmetic<float>);
  CHECK_MODES(complex_functions<double>);
  CHECK_MODES(complex_functions<long double>);
  CHECK_MODES_IN_FLOAT(complex_functions<float>);
  CHECK_MODES(samples);
  CHECK_MODES(polynomials);
  CHECK_MODES(bessels);
  CHECK_MODES(integrals);
  return check::failures;
}

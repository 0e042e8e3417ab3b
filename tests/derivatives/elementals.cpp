// All of <cmath>, in every precision, and the conventions at kinks.

#include "../support/check.hpp"

namespace {

// A value that nothing uses is NaN; the gradient is not.
double unused_nan(const double* x, int n) {
  const double angle = std::acos(5 + x[0]);
  return n < 0 ? angle : x[0] * x[0] * x[1];
}

// pow(0, 1) with an exponent known only at run time has slope 1 in its base.
volatile double origin = 0.375;  // equals x[0]
double pow_at_zero(const double* x, int n) { return std::pow(x[0] - origin, n / 12.0) * x[1]; }

template <class T>
double smooth(const double* x, int n) {
  const T a = x[0];
  const T b = x[1];
  const T c = x[2];
  using namespace std;
  T y = exp(a) + exp2(b) + expm1(c) + log(a) + log2(b) + log10(c) + log1p(a) + sqrt(b) + cbrt(-c) + pow(a, b) +
        pow(c, n / 4) + pow(b, T(2));
  y += hypot(a, b) + hypot(a, b, c) + sin(a) + cos(b) + tan(a) + asin(a) + acos(b) + atan(c) + atan2(a, -b) + sinh(a) +
       cosh(b) + tanh(c);
  return y + asinh(a) + acosh(c) + atanh(a) + erf(b) + erfc(c) + lgamma(a) + lgamma(-c) + tgamma(c) + fma(a, b, c);
}

template <class T>
double piecewise(const double* x, int n) {
  const T a = x[0];
  const T b = x[1];
  const T c = x[2];
  using namespace std;
  T whole = 0;
  int exponent = 0;
  int quotient = 0;
  T y = fabs(-a) + (abs(b) * c) + copysign(a, -b) + fmax(a, b) + fmin(b, c) + fdim(c, a) + fdim(a, c) +
        fmod(c * 3, a + b) + remainder(c * 3, b + a);
  y += modf(c * 3, &whole) * a;
  y += frexp(c * 5, &exponent) * b;
  y += remquo(c * 3, a + b, &quotient) + ldexp(a, n / 4) + scalbn(b, 2) + scalbln(c, -1L) + nextafter(a, b) +
       nexttoward(b, 0.0L);
  y += a * (floor(c) + ceil(c) + trunc(c) + round(c) + rint(c) + nearbyint(c) + logb(c * 3) + whole +
            T(exponent + quotient));
  return y + (b * T(lround(c) + llround(c) + lrint(c) + llrint(c) + ilogb(c * 3) + isnan(a) + isfinite(a) + signbit(a) +
                    (fpclassify(a) == FP_NORMAL)));
}

double posix(const double* x, int n) {
  double s = 0;
  double c = 0;
  sincos(x[5], &s, &c);
  return j0(x[0]) + j1(x[1]) + jn(n / 4, x[2]) + y0(x[3]) + y1(x[4]) + yn(2, x[6]) + exp10(x[7]) + (s * c) +
         __builtin_powi(x[8], n);
}

double special_functions(const double* x, int) {
  return std::beta(x[0], x[1]) + std::legendre(3, x[0]) + std::hermite(4, x[2]) + std::laguerre(3, x[3]) +
         std::expint(x[4]) + std::comp_ellint_1(x[3]) + std::cyl_bessel_j(1.0, x[5]);
}

/// Requires every mode to give this slope at `at`.
#define CHECK_SLOPE(expression, at, expected)                                 \
  do {                                                                        \
    const auto f = [](double x) -> double { return expression; };             \
    double reverse = 0;                                                       \
    double split = 0;                                                         \
    ebb::gradient(f)(at, &reverse);                                           \
    ebb::split(f).primal(at, &split).context.propagate(1);                    \
    check::near(reverse, expected, "reverse " #expression);                   \
    check::near(split, expected, "split " #expression);                       \
    check::near(ebb::differentiate(f)(at), expected, "forward " #expression); \
  } while (false)

void check_kinks() {
  CHECK_SLOPE(std::fabs(x), 0, 0);
  CHECK_SLOPE(std::fmax(2 * x, 3 * x), 0, 2.5);
  CHECK_SLOPE(std::max(2 * x, 3 * x), 0, 2.5);
  CHECK_SLOPE(std::fmin(NAN, 3 * x), 1, 3);
  CHECK_SLOPE(std::sqrt(x), 0, INFINITY);
  CHECK_SLOPE(std::sqrt(x * x), 0, 0);
  CHECK_SLOPE(std::hypot(x, x), 0, 0);
  CHECK_SLOPE(std::pow(0.0, x), 2, 0);
  CHECK_SLOPE(std::pow(x, 3), -2, 12);
  CHECK_SLOPE(1 / (1 + (x * std::exp(x))), 1000, 0);
  CHECK_SLOPE(x * ebb::constant(x), 3, 3);
}

}  // namespace

int main() {
  CHECK_MODES(unused_nan);
  CHECK_MODES(pow_at_zero);
  CHECK_MODES(posix);
  CHECK_MODES(special_functions);
  CHECK_MODES_IN_FLOAT(smooth<float>);
  CHECK_MODES(smooth<double>);
  CHECK_MODES(smooth<long double>);
  CHECK_MODES_IN_FLOAT(piecewise<float>);
  CHECK_MODES(piecewise<double>);
  CHECK_MODES(piecewise<long double>);
  check_kinks();
  return check::failures;
}

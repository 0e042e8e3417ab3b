#include <algorithm>
#include <complex>
#include <map>
#include <numeric>
#include <sstream>

#include "../support/tapes.hpp"

namespace {

using std::vector;

const check::Numbers point = {0.375, 0.90625, 1.21875, 0.53125};

template <class T>
T arithmetic(const vector<T>& x) {
  T y = x[0] * x[0] - 3 / x[1] + x[2] / x[3] * -x[1] + +x[0];
  y *= y;
  y -= 2 * x[1];
  y /= x[2] + 1.5F;
  y += 1U;
  const T shifted = x[0] + 1;
  const T before = y++;
  return before + --y + (shifted * x[0]) + (x[3] - T(x[3]));
}

template <class T>
T powers(const vector<T>& x) {
  return std::exp(x[0]) * exp2(x[1]) + expm1(x[2]) * std::log(x[3]) + log2(x[0]) * log10(x[1]) + log1p(x[2]) +
         sqrt(x[3]) * cbrt(x[0]) + std::pow(x[1], x[2]) + pow(x[0], 3) + pow(2.0, x[3]) + hypot(x[0], x[1]) +
         std::hypot(x[1], x[2], x[3]) + exp10(x[0]);
}

template <class T>
T angles(const vector<T>& x) {
  return sin(x[0]) * cos(x[1]) + tan(x[3]) + asin(x[0]) * acos(x[3]) + atan(x[2]) * atan2(x[0], x[1]) +
         sinh(x[0]) * cosh(x[1]) + tanh(x[2]) * asinh(x[3]) + acosh(x[2]) * atanh(x[0]);
}

template <class T>
T special(const vector<T>& x) {
  return erf(x[0]) * erfc(x[1]) + lgamma(x[2]) * tgamma(x[3]) + j0(x[0]) * y1(x[1]) + jn(2, x[2]) * yn(2, x[1]);
}

template <class T>
T pieces(const vector<T>& x) {
  int exponent = 0;
  T whole = 0;
  const T fraction = std::frexp(x[2], &exponent) * std::modf(3 * x[1], &whole);
  return std::abs(x[0] - x[1]) * fabs(x[2]) + copysign(x[0], -x[1]) * fmax(x[0], x[3]) + fmin(x[1], 2.0) * x[1] +
         fdim(x[2], x[0]) + fma(x[0], x[1], x[2]) + fmod(x[2], x[3]) * remainder(x[1], x[0]) + floor(3 * x[0]) * x[1] +
         std::max<T>(x[0] * x[1], 0.1) + std::min(x[2], x[3]) + ldexp(x[0], 3) + fraction * exponent * whole +
         static_cast<int>(x[2] * 2) * x[0] + (std::isfinite(x[0] / x[1]) ? x[2] : x[3]);
}

template <class T>
T containers(const vector<T>& x) {
  vector<T> sorted = x;
  std::sort(sorted.begin(), sorted.end(), std::greater<>());
  std::partial_sum(sorted.begin(), sorted.end(), sorted.begin(), std::multiplies<T>());
  std::transform(sorted.begin(), sorted.end(), x.begin(), sorted.begin(),
                 [](const T& a, const T& b) { return a / (1 + b); });
  std::map<int, T> by_parity;
  for (int i = 0; i < 4; ++i) by_parity[i % 2] += sorted[i] * std::clamp(x[i], T(0.5), T(1));
  sorted.erase(sorted.begin());
  std::swap(sorted[0], by_parity[0]);
  return std::inner_product(sorted.begin(), sorted.end(), x.begin(), by_parity[1]) *
         *std::max_element(x.begin(), x.end());
}

/// An expression outlives the variables that it was made of.
template <class T>
T kept_expression(const vector<T>& x) {
  T a = x[0] * x[1];
  const auto product = a * T(x[2] * x[3]);
  a = sin(x[0]);
  const T b = a * a;
  return product + b;
}

template <int Depth, class E, class T>
auto deepened(const E& expression, const vector<T>& x) {
  if constexpr (Depth == 0) {
    return expression;
  } else {
    return deepened<Depth - 1>(expression * x[Depth % 4] + 0.5 * expression, x);
  }
}

template <class T>
T long_expression(const vector<T>& x) {
  return deepened<5>(x[0], x);
}

template <class T>
T complex_numbers(const vector<T>& x) {
  using Complex = std::complex<T>;
  const Complex z(x[0], x[1]);
  const Complex real(x[2], x[3] - T(0.53125));  // on the axes, the library takes short cuts
  const Complex imaginary(x[3] - T(0.53125), -x[2]);
  Complex w = exp(z) * log(z) / (z + T(1)) + sqrt(imaginary) * std::sqrt(-z) + std::pow(real, T(1.5)) + pow(z, 3);
  w += sin(z) * conj(z) + std::polar(x[0], x[1]) + pow(z, real) + sqrt(real) + tanh(z);
  return abs(w) + arg(w) * norm(z) + w.imag();
}

void mixes_complex_with_constants() {
  ebb::Tape tape;
  ebb::Real x = 2;
  tape.input(x);
  const std::complex<ebb::Real> z(x, 1);
  ebb::Real y = (0.5 * z * (x * x) + 1 + pow(z, 2.0)).real();  // x^3 / 2 + x^2
  tape.adjoint(tape.output(y)) = 1;
  tape.reverse();
  check::near(tape.adjoint(x), 10, "mixed complex arithmetic");
}

void mixes_complex_with_complex_constants() {
  ebb::Tape tape;
  ebb::Real x = 2;
  tape.input(x);
  const std::complex<ebb::Real> z(x, 1);
  const std::complex<double> w(2, 3);
  ebb::Real y = ((z * w) + (w * z) + (z / std::complex<double>(0, 1)) + (w - z)).imag();  // 5 x, and a constant
  tape.adjoint(tape.output(y)) = 1;
  tape.reverse();
  check::near(tape.adjoint(x), 5, "arithmetic with a plain complex number");
}

/// Compares f's value and its slopes along both axes with those of the analytic function, whose derivative is `slope`.
template <class F, class Slope>
void expect_analytic(const char* name, std::complex<double> z, const F& f, const Slope& slope) {
  using Dual = ebb::Dual<double>;
  for (const std::complex<double> direction : {std::complex<double>(1, 0), {0, 1}}) {
    const std::complex<Dual> w =
        f(std::complex<Dual>(Dual(z.real(), direction.real()), Dual(z.imag(), direction.imag())));
    const std::complex<double> value(w.real().value(), w.imag().value());
    const std::complex<double> tangent(w.real().tangent(), w.imag().tangent());
    check::that(std::abs(value - f(z)) + std::abs(tangent - (slope(z) * direction)) < 1e-13, name);
  }
}

void takes_complex_functions_on_the_axes() {
  using Complex = std::complex<double>;
  const Complex w(1.5, -0.5);
  for (const Complex z : {Complex(0, 0), {0.5, 0}, {3, 0}, {-3, 0}, {-3, -0.0}, {0, 2}, {-0.0, -2}, {1, -2}}) {
    expect_analytic("asin", z, [](auto x) { return std::asin(x); }, [](Complex x) { return 1.0 / cos(asin(x)); });
    expect_analytic("acos", z, [](auto x) { return acos(x); }, [](Complex x) { return -1.0 / sin(acos(x)); });
    expect_analytic("asinh", z, [](auto x) { return asinh(x); }, [](Complex x) { return 1.0 / cosh(asinh(x)); });
    expect_analytic("acosh", z, [](auto x) { return acosh(x); }, [](Complex x) { return 1.0 / sinh(acosh(x)); });
    expect_analytic(
        "a plain base", z, [&](auto x) { return pow(w, x); }, [&](Complex x) { return log(w) * pow(w, x); });
    expect_analytic(
        "a real base", z, [](auto x) { return pow(2.0, x); }, [](Complex x) { return log(2) * pow(2.0, x); });
    expect_analytic("a plain power", z, [](auto x) { return pow(x, Complex(1)); }, [](Complex) { return 1.0; });
    expect_analytic(
        "parts times plain numbers", z, [](auto x) { return x.real() + (x.imag() * Complex(0, 1)); },
        [](Complex) { return 1.0; });
  }
  const ebb::Dual<double> angle(0, 1);
  check::that(std::polar(2.0, angle).imag().tangent() == 2 && 0.0 != std::polar(2.0, angle), "a plain radius");
}

template <class Options>
void follows_conventions_at_kinks() {
  const auto expect = [](const auto& f, double slope, int line = __builtin_LINE()) {
    check::Recorded<Options>(f, check::Numbers{0}).expect({slope}, "the slope at a kink", 0, line);
    check::near(check::tangent(f, {0}, 0), slope, "the tangent at a kink", 0, line);
  };
  expect([](const auto& x) { return abs(x[0]); }, 0);
  expect([](const auto& x) { return max(x[0], 2 * x[0]); }, 1.5);
  expect([](const auto& x) { return 0 * sqrt(x[0]) + x[0]; }, 1);
  expect([](const auto& x) { return sqrt(x[0] * x[0]); }, 0);
  expect([](const auto& x) { return pow(x[0], 0) + pow(x[0] - 2, 2); }, -4);
  expect(
      [](const auto& x) {
        const auto unused = std::decay_t<decltype(x[0])>(sqrt(x[0]));
        return 3 * x[0] + (unused > 1 ? 1 : 0);
      },
      3);
}

struct Outer : ebb::TapeOptions {
  using Value = ebb::Real;
};

template <class T>
T parabola(const T& x) {
  return (3 * x - 3) * (3 * x - 3) + pow(2.0 + x, x - 1);
}

/// At x = 1 the first term's adjoints are zero, but not their derivatives.
void nests_in_any_order() {
  const double curvature = 18 + (std::log(3) * std::log(3)) + (2.0 / 3);
  using Dual = ebb::Dual<double>;
  check::near(parabola(ebb::Dual<Dual>({1, 1}, 1)).tangent().tangent(), curvature, "forward over forward");

  ebb::Tape inner;
  ebb::Real x = 1;
  inner.input(x);
  const auto expect = [&](ebb::Real slope, const char* what) {
    inner.adjoint(inner.output(slope)) = 1;
    inner.reverse();
    check::near(std::exchange(inner.adjoint(x), 0), curvature, what);
  };
  expect(parabola(ebb::Dual<ebb::Real>(x, 1)).tangent(), "reverse over forward");
  check::Recorded<Outer> outer([](const auto& at) { return parabola(at[0]); }, vector{x});
  outer.tape.adjoint(outer.output) = 1;
  outer.tape.reverse();
  expect(outer.tape.adjoint(outer.inputs[0]), "reverse over reverse");
  check::Recorded<Second> second([](const auto& at) { return parabola(at[0]); }, vector{Dual(1, 1)});
  second.tape.adjoint(second.output) = 1;
  second.tape.reverse();
  check::near(second.tape.adjoint(second.inputs[0]).tangent(), curvature, "forward over reverse");
}

void carries_several_tangents() {
  const ebb::Dual<double, 2> a(3, {1, 0});
  const ebb::Dual<double, 2> b(5, {0, 1});
  check::that((a * b * b).tangent() == std::array{25.0, 30.0}, "both partials");
}

void reads_and_prints() {
  ebb::Real x;
  std::istringstream("2.5") >> x;
  std::ostringstream text;
  text << x << ' ' << x * 2;
  check::that(text.str() == "2.5 5", "streams");
  check::that(std::numeric_limits<ebb::Real>::epsilon() == 0x1p-52, "limits");
}

}  // namespace

int main() {
  check::on_all_tapes("arithmetic", GENERIC(arithmetic), point);
  check::on_all_tapes("pieces", GENERIC(pieces), point);
  check::on_all_tapes("containers", GENERIC(containers), point);
  check::on_all_tapes("kept_expression", GENERIC(kept_expression), point);
  // All tapes share the table of partials, so these need fewer.
  const auto elementals = [](const auto& x) { return powers(x) + angles(x) + special(x) + long_expression(x); };
  check::on_tape<ebb::TapeOptions>("elementals", elementals, point);
  check::on_tape<Primals>("elementals", elementals, point);
  check::second_order("elementals", elementals, point);
  check::on_tape<ebb::TapeOptions>("complex", GENERIC(complex_numbers), point);
  check::second_order("complex", GENERIC(complex_numbers), point);
  mixes_complex_with_constants();
  mixes_complex_with_complex_constants();
  takes_complex_functions_on_the_axes();
  follows_conventions_at_kinks<ebb::TapeOptions>();
  follows_conventions_at_kinks<Everything>();
  nests_in_any_order();
  carries_several_tangents();
  reads_and_prints();
  return check::failures;
}

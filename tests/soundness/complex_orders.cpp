// Higher derivatives of complex functions, against Cauchy's integral of the plain function.
// flags: -O1
#include <array>
#include <complex>
#include <ebb/ebb.hpp>

#include "../support/expect.hpp"

namespace {

using Complex = std::complex<double>;
constexpr Complex point(0.7, 0.4);

// clang-format off
template <class T>
std::complex<T> evaluate(int which, std::complex<T> z) {
  switch (which) {
    case 0: return std::complex<T>(1, 2) / z;
    case 1: return (z * z + T(1)) / (z - T(2));
    case 2: return std::exp(z);
    case 3: return std::log(z) + std::log10(z);
    case 4: return std::sqrt(z);
    case 5: return std::pow(z, z);
    case 6: return std::sin(z) * std::cos(z);
    case 7: return std::tan(z);
    case 8: return std::sinh(z) - T(2) * std::cosh(z);
    case 9: return std::tanh(z);
    case 10: return std::asin(z) + T(2) * std::acos(z);
    case 11: return std::atan(z);
    case 12: return std::asinh(z);
    case 13: return std::acosh(z);
    case 14: return std::atanh(z);
    default: return std::proj(z) * std::pow(z, T(2.5));
  }
}
// clang-format on
constexpr int function_count = 16;

/// The mean of f(z + step) / step^order over a small circle is the Taylor coefficient.
Complex derivative(int which, int order) {
  constexpr int points = 64;
  Complex sum = 0;
  for (int i = 0; i < points; ++i) {
    const Complex step = std::polar(0.15, 2 * M_PI * i / points);
    sum += evaluate(which, point + step) / std::pow(step, order);
  }
  return sum * std::tgamma(order + 1) / static_cast<double>(points);
}

int chosen = 0;

template <class T>
T along_real_axis(T x) {
  return evaluate(chosen, std::complex<T>(x, point.imag())).real();
}

double in_plane(const double* x) { return evaluate(chosen, Complex(x[0], x[1])).imag(); }
double wave(double x) { return std::exp(Complex(0, 2 * x)).imag(); }
double two_inputs(const double* x) { return std::exp(Complex(x[0], x[2])).real() + x[1]; }

}  // namespace

int main() {
  const std::array<double, 2> x{point.real(), point.imag()};
  for (chosen = 0; chosen < function_count; ++chosen) {
    const Complex second = derivative(chosen, 2);
    check::near(ebb::differentiate<2>(along_real_axis<double>)(x[0]), second.real(), "the second derivative", 1e-10);
    check::near(ebb::differentiate<2>(along_real_axis<float>)(x[0]), second.real(), "that of floats", 1e-4);
    check::near(ebb::differentiate<2>(along_real_axis<long double>)(x[0]), second.real(), "of long doubles", 1e-10);
    check::near(ebb::differentiate<3>(along_real_axis<double>)(x[0]), derivative(chosen, 3).real(), "the third", 1e-9);

    const std::array<double, 4> expected{second.imag(), second.real(), second.real(), -second.imag()};
    std::array<double, 4> found{};
    ebb::hessian(in_plane, 2)(x.data(), found.data());
    for (int i = 0; i < 4; ++i) check::near(found[i], expected[i], "an entry of the Hessian", 1e-10);
  }
  check::near(ebb::differentiate<5>(wave)(0.3), 32 * std::cos(0.6), "the fifth derivative");

  const auto slope = [](double at) {
    double adjoint = 0;
    ebb::gradient(along_real_axis<double>)(at, &adjoint);
    return adjoint;
  };
  chosen = 6;
  double curvature = 0;
  ebb::gradient(slope)(x[0], &curvature);
  check::near(curvature, derivative(chosen, 2).real(), "reverse over reverse", 1e-10);

  const std::array<double, 3> three{0, 1, 0};
  const ebb::Csr sparse = ebb::sparse_hessian(two_inputs, 3)(three.data());
  check::that(sparse.value == std::vector<double>{1, 0, 0, -1}, "the sparse Hessian has its four entries");
  return check::failures;
}

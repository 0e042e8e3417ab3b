// Eigen's coefficient-wise code, which is written in SIMD intrinsics and bit tricks.
#include <Eigen/Core>

#include "../support/check.hpp"

template <class T>
Eigen::Array<T, Eigen::Dynamic, 1> widened(const double* x, int n) {
  const auto a = Eigen::Map<const Eigen::ArrayXd>(x, n).cast<T>();
  Eigen::Array<T, Eigen::Dynamic, 1> all(3 * n + 1);
  all << a, a.reverse() * T(0.7), a * a, T(x[0]);
  return all;
}

template <class T>
double transcendental(const double* x, int n) {
  const auto a = widened<T>(x, n);
  return (a.exp() + a.log() * a.sqrt() + a.sin() * a.cos() + a.tanh() + a.log1p() + a.expm1() + a.rsqrt() + a.log2() +
          a.pow(T(1.7)) + a.pow(a) + a.inverse() + a.logistic() + a.atan() + a.log10() + a.sinh())
      .mean();
}

template <class T>
double piecewise(const double* x, int n) {
  const auto a = widened<T>(x, n);
  const auto b = (a - T(0.8)).eval();
  return (b.abs() * -a + a.min(T(0.69)) * b.max(-b * T(0.5)) + (b > 0).select(a, b.square()) +
          a * (a + T(0.045)).floor() + b.sign() * a)
             .mean() +
         a.maxCoeff() * b.minCoeff() + a.head(9).prod() + b.matrix().norm() + b.matrix().stableNorm() +
         b.matrix().template lpNorm<1>();
}

template <class T>
double complex_entries(const double* x, int n) {
  using Matrix = Eigen::Matrix<std::complex<T>, Eigen::Dynamic, Eigen::Dynamic>;
  Matrix a(4, 4);
  for (int i = 0; i < 16; ++i) a(i) = std::complex<T>(x[i % n], x[(i * 5 + 1) % n]);
  const Matrix b = a.adjoint() * a + a.cwiseProduct(a.conjugate()).cwiseQuotient(a.transpose()) + a.cwiseSqrt();
  return b.sum().real() + b.col(1).dot(a.col(2)).imag() + b.norm();
}

int main() {
  CHECK_MODES(transcendental<double>);
  CHECK_MODES_IN_FLOAT(transcendental<float>);
  CHECK_MODES(piecewise<double>);
  CHECK_MODES_IN_FLOAT(piecewise<float>);
  CHECK_MODES(complex_entries<double>);
  CHECK_MODES_IN_FLOAT(complex_entries<float>);
  return check::failures;
}

// Eigen's complex solves and its Hermitian and general eigenproblems, at real, triangular and diagonal matrices.
// flags: -O0
#include <Eigen/Dense>

#include "points.hpp"

namespace {

using Complex = std::complex<double>;
using Eigen::MatrixXcd, Eigen::MatrixXd, Eigen::VectorXcd;

MatrixXcd complex(const double* x) {
  MatrixXcd a(2, 2);
  a << Complex(1 + x[0], x[3]), Complex(x[1], x[2]), Complex(x[2], x[3]), Complex(3, x[0]);
  return a;
}

MatrixXcd hermitian(const double* x) { return complex(x) + complex(x).adjoint(); }

double weigh(const VectorXcd& v) { return v[0].real() + (2 * v[0].imag()) + (3 * v[1].real()) - v[1].imag(); }

double solves(const double* x) {
  VectorXcd b(2);
  b << Complex(x[0], x[3]), 1;
  return weigh(hermitian(x).llt().solve(b)) + weigh(complex(x).householderQr().solve(b));
}

double of_hermitian(const double* x) {
  const Eigen::SelfAdjointEigenSolver<MatrixXcd> spectrum(hermitian(x));
  return spectrum.eigenvalues()[0] + std::norm(spectrum.eigenvectors().col(1).sum());
}

/// It is triangular at the origin, and its eigenvalues are complex where x[1] is below -1.
double of_real(const double* x) {
  MatrixXd a(2, 2);
  a << 1 + x[0], 1 + x[2], x[1], 3 + x[3];
  const Eigen::EigenSolver<MatrixXd> spectrum(a);
  const VectorXcd& values = spectrum.eigenvalues();
  const MatrixXcd vectors = spectrum.eigenvectors();
  return values.array().exp().sum().real() + std::norm(vectors.col(0).sum()) + std::norm(vectors.col(1).sum());
}

double of_complex(const double* x) {
  return weigh(Eigen::ComplexEigenSolver<MatrixXcd>(complex(x), false).eigenvalues());
}

}  // namespace

int main() {
  CHECK_SLOPES(solves, {0, 0, 0, 0}, {0.1, 0.2, -0.15, 0.3});
  CHECK_SLOPES(of_hermitian, {0, 0, 0, 0}, {0.1, 0.2, -0.15, 0.3});
  CHECK_ERROR(of_hermitian, "repeated eigenvalue", {2, 0, 0, 0});
  CHECK_SLOPES(of_real, {0, 0, 0, 0}, {0.1, -3, 0.2, 0.3});
  CHECK_ALL(of_complex, {0, 0, 0, 0}, {0.1, 0.2, -0.15, 0.3});
  CHECK_ERROR(of_real, "repeated eigenvalue", {2, 0, 0, 0});
  return check::failures;
}

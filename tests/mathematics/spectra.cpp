// Eigenvalues, singular values and their vectors, at diagonal matrices and where values repeat.
// flags: -O0
#include <Eigen/Eigenvalues>
#include <Eigen/SVD>

#include "points.hpp"

namespace {

using Eigen::Matrix2d, Eigen::Matrix3d, Eigen::MatrixXd, Eigen::Vector3d;

Matrix3d symmetric(const double* x) {
  return (Matrix3d() << x[0], x[3], x[4], x[3], x[1], x[5], x[4], x[5], x[2]).finished();
}

double logarithm(const double* x) {
  const Eigen::SelfAdjointEigenSolver<Matrix3d> spectrum(symmetric(x));
  const Vector3d logs = spectrum.eigenvalues().array().log();
  const Matrix3d strain = spectrum.eigenvectors() * logs.asDiagonal() * spectrum.eigenvectors().transpose();
  return strain(0, 0) + (2 * strain(0, 1)) + (3 * strain(1, 2));
}

double log_determinant(const double* x) {
  Eigen::SelfAdjointEigenSolver<Matrix3d> spectrum;
  return spectrum.computeDirect(symmetric(x)).eigenvalues().array().log().sum();
}

double least_eigenvalue(const double* x) {
  return Eigen::SelfAdjointEigenSolver<MatrixXd>(MatrixXd(symmetric(x)), Eigen::EigenvaluesOnly).eigenvalues()[0];
}

/// Two of many values take inverse iteration, and all of them a second decomposition.
double of_large_matrix(const double* x) {
  MatrixXd a(40, 40);
  for (int i = 0; i < 1600; ++i) a(i) = (std::sin(1.0 + (i * i)) * x[i % 2]) + (i % 41 == 0 ? i / 41.0 : 0);
  const Eigen::VectorXd values = Eigen::SelfAdjointEigenSolver<MatrixXd>(a, Eigen::EigenvaluesOnly).eigenvalues();
  return x[2] > 0 ? values[0] * values[17] : values.array().sin().sum();
}

double with_one_active_entry(const double* x) {
  const Matrix3d a = (Matrix3d() << 1, 0, 0, 0, x[0], 1, 0, 1, 3).finished();
  return Eigen::SelfAdjointEigenSolver<Matrix3d>(a).eigenvalues()[2];
}

double polar_rotation(const double* x) {
  const Eigen::JacobiSVD<Matrix2d> svd(Matrix2d(x), Eigen::ComputeFullU | Eigen::ComputeFullV);
  const Matrix2d rotation = svd.matrixU() * svd.matrixV().transpose();
  return rotation(1, 0) + (2 * rotation(0, 0));
}

double nuclear_norm(const double* x) { return Eigen::JacobiSVD<Matrix2d>(Matrix2d(x)).singularValues().sum(); }

double least_squares(const double* x) {
  const MatrixXd a = Eigen::Map<const MatrixXd>(x, 3, 2);
  return Eigen::JacobiSVD<MatrixXd>(a, Eigen::ComputeThinU | Eigen::ComputeThinV).solve(Vector3d(1, 2, 3)).sum();
}

}  // namespace

int main() {
  CHECK_ALL(logarithm, {1, 2, 3, 0, 0, 0}, {1, 2, 3, 0.1, 0.2, 0.3});
  CHECK_ERROR(logarithm, "repeated eigenvalue", {1, 1, 1, 0, 0, 0});
  CHECK_ERROR(logarithm, "repeated eigenvalue", {2, 2, 2, 0.5, 0.5, 0.5});
  CHECK_SLOPES(log_determinant, {1, 1, 1, 0, 0, 0}, {1, 2, 3, 0, 0, 0}, {1, 2, 3, 0.1, 0.2, 0.3});
  CHECK_ALL(least_eigenvalue, {1, 2, 3, 0, 0, 0}, {1, 2, 3, 0.1, 0.2, 0.3});
  CHECK_SLOPES(of_large_matrix, {0, 0, 1}, {0.1, 0.2, 1}, {0.1, 0.2, -1});
  CHECK_SLOPES(with_one_active_entry, {2});
  check::Point hessian(36);
  check::throws([&] { ebb::hessian(least_eigenvalue, 6)(check::Point{1, 1, 1, 0, 0, 0}.data(), hessian.data()); },
                "no second derivative");

  CHECK_SLOPES(polar_rotation, {2, 0, 0, 1}, {1.1, 0.2, -0.1, 0.9});
  CHECK_ERROR(polar_rotation, "repeated eigenvalue or singular value", {1, 0, 0, 1});
  CHECK_SLOPES(nuclear_norm, {1, 0, 0, 1});
  CHECK_ALL(nuclear_norm, {2, 0, 0, 1}, {1.1, 0.2, -0.1, 0.9});
  CHECK_SLOPES(least_squares, {2, 0, 0, 0, 1, 0}, {2, 0.1, 0.3, -0.2, 1, 0.4});
  return check::failures;
}

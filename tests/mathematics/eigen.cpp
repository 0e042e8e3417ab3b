// Eigen's solvers and rotations at zero loads, at diagonal matrices and at the identity.
// flags: -O1
#include <Eigen/Dense>
#include <Eigen/SparseCholesky>

#include "points.hpp"

namespace {

using Eigen::Matrix2d, Eigen::Matrix3d, Eigen::MatrixXd, Eigen::Vector2d, Eigen::Vector3d, Eigen::VectorXd;

/// The first three numbers are the load.
MatrixXd stiffness(const double* x) {
  MatrixXd a(3, 3);
  a << 4, x[3], 0, x[3], 5, -2, 0, -2, 6;
  return a;
}

VectorXd load(const double* x) { return Eigen::Map<const VectorXd>(x, 3); }

double by_cholesky(const double* x) { return stiffness(x).llt().solve(load(x)).sum(); }

double by_rows(const double* x) {
  const Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> a = stiffness(x);
  return a.triangularView<Eigen::Upper>().solve(load(x)).sum();
}

double by_sparse_factors(const double* x) {
  const Eigen::SimplicialLDLT<Eigen::SparseMatrix<double>> factors(stiffness(x).sparseView());
  return VectorXd(factors.solve(load(x))).sum();
}

double by_reflections(const double* x) {
  const Matrix2d a = Eigen::Map<const Matrix2d>(x);
  return a.householderQr().solve(Vector2d(0.7, 1.3)).sum() + a.colPivHouseholderQr().logAbsDeterminant();
}

double first_of_r(const double* x) { return Matrix2d(x).householderQr().matrixQR()(0, 0); }

double turned(const double* x) {
  const Vector3d turn(x);
  return (Eigen::AngleAxisd(turn.norm(), turn.normalized()) * Vector3d(1, 2, 3)).dot(Vector3d(0.5, -1, 2));
}

double turned_by_quaternion(const double* x) {
  return (Eigen::Quaterniond(1, x[0] / 2, x[1] / 2, x[2] / 2).normalized() * Vector3d(1, 2, 3))
      .dot(Vector3d(0.5, -1, 2));
}

double turned_about_fixed_axis(const double* x) {
  return (Eigen::AngleAxisd(x[0], Vector3d::UnitZ()) * Vector3d(1, 2, 3)).x();
}

Eigen::AngleAxisd turn_of(const double* x) {
  return Eigen::AngleAxisd(Eigen::Quaterniond(x[0], x[1], x[2], x[3]).normalized());
}

double rotation_vector(const double* x) { return turn_of(x).angle() * turn_of(x).axis().y(); }

double squared_angle(const double* x) { return std::pow(turn_of(x).angle(), 2); }

}  // namespace

int main() {
  CHECK_ALL(by_cholesky, {0, 0, 1, -1}, {0, 0, 0, 0}, {0.3, 0.2, 1, 0.5});
  CHECK_SLOPES(by_rows, {0, 0, 0, 1}, {1, 0, 0, 0}, {1, 2, 3, 1});
  CHECK_SLOPES(by_sparse_factors, {0, 1, 0, -1}, {0, 0, 1, 0}, {0.3, 0.2, 1, 0.5});
  CHECK_ALL(by_reflections, {1, 0, 0, 2}, {1, 0, 0, 1}, {-1, 0, 3, 2}, {1, 0.3, 0.2, 2});
  CHECK_SLOPES(first_of_r, {1, 0.5, 0, 2});
  CHECK_ERROR(first_of_r, "jump in sign", {1, 0, 0, 2});

  CHECK_SLOPES(turned, {0.1, 0.2, 0.3});
  CHECK_ERROR(turned, "axis of zero", {0, 0, 0});
  CHECK_SLOPES(turned_by_quaternion, {0, 0, 0});
  CHECK_SLOPES(turned_about_fixed_axis, {0});
  CHECK_SLOPES(rotation_vector, {0.9, 0.1, 0.2, 0.3});
  CHECK_ERROR(rotation_vector, "axis of the identity", {1, 0, 0, 0});
  CHECK_SLOPES(squared_angle, {1, 0, 0, 0});
  return check::failures;
}

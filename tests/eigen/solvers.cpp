// Eigen's large products and direct solvers.
#include <Eigen/Dense>

#include "../support/check.hpp"

Eigen::MatrixXd matrix(const double* x, int n, int size) {
  Eigen::MatrixXd a(size, size);
  for (int i = 0; i < size * size; ++i) a(i) = x[i % n] * std::sin(i * i);
  return a + (size / 2.0 * Eigen::MatrixXd::Identity(size, size));
}

double products(const double* x, int n) {
  const Eigen::MatrixXd a = matrix(x, n, 27);
  const Eigen::MatrixXd b = a.transpose() * a.triangularView<Eigen::Upper>() + a * a;
  return (b * a.col(3)).norm() + (a.row(2) * b.selfadjointView<Eigen::Lower>()).sum();
}

double factorisations(const double* x, int n) {
  const Eigen::MatrixXd a = matrix(x, n, 19);
  const Eigen::MatrixXd gram = a.transpose() * a;
  const Eigen::VectorXd b = a.col(0);
  return a.partialPivLu().solve(gram).sum() + gram.llt().solve(b).sum() + gram.ldlt().solve(b).norm() +
         std::log(a.determinant());
}

double least_squares(const double* x, int n) {
  const Eigen::MatrixXd a = matrix(x, n, 7);
  return a.leftCols(4).householderQr().solve(a.col(5)).sum() +
         a.leftCols(3).colPivHouseholderQr().solve(a.col(6)).norm();
}

int main() {
  CHECK_MODES(products);
  CHECK_MODES(factorisations);
  CHECK_MODES(least_squares);
  return check::failures;
}

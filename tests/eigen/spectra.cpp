// Eigen's iterative decompositions.
#include <Eigen/Dense>

#include "../support/check.hpp"

double eigenvalues(const double* x, int n) {
  const Eigen::MatrixXd a = Eigen::Map<const Eigen::MatrixXd>(x, 3, n / 3);
  const Eigen::SelfAdjointEigenSolver<Eigen::MatrixXd> solver(a.transpose() * a);
  return solver.eigenvalues()[2] + solver.eigenvectors().col(3).cwiseAbs().sum();
}

double singular_values(const double* x, int) {
  const Eigen::JacobiSVD<Eigen::Matrix3d> svd(Eigen::Matrix3d(x), Eigen::ComputeFullU | Eigen::ComputeFullV);
  return svd.singularValues().prod() + (svd.matrixU() * svd.matrixV().transpose()).sum();
}

int main() {
  CHECK_MODES(eigenvalues);
  CHECK_MODES(singular_values);
  return check::failures;
}

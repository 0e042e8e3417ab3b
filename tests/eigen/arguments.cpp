// Eigen's matrices and views as arguments and results.
#include <Eigen/Geometry>
#include <Eigen/SparseCore>

#include "../support/check.hpp"

using Eigen::MatrixXd;
using Eigen::VectorXd;

VectorXd product(const MatrixXd& a, const Eigen::Vector3d& x, const Eigen::Quaterniond& q) { return a * (q * x); }
void resized(VectorXd& y, const VectorXd& x) { y = x.array().square() * y.sum(); }
// NOLINTNEXTLINE(performance-unnecessary-value-param): a view by value is under test
double viewed(const Eigen::Ref<const MatrixXd>& a, Eigen::Map<const VectorXd> x, Eigen::Ref<VectorXd> y) {
  y += a * x;
  return y.squaredNorm();
}
double quadratic(const Eigen::SparseMatrix<double>& a, const VectorXd& x) { return x.dot(a * x); }

int main() {
  const MatrixXd a = MatrixXd::Random(4, 3);
  VectorXd y = VectorXd::Random(2);
  const Eigen::Map<const VectorXd> x(check::point.data(), 3);
  CHECK_ARGUMENTS(product, a, x, Eigen::Quaterniond(0.5, 0.5, 0.5, 0.5));
  CHECK_ARGUMENTS(resized, y, x);
  CHECK_ARGUMENTS(viewed, a.topRows(2), x, y);

  const Eigen::Ref<const MatrixXd> block = a.topRows(2);
  auto d_block = ebb::zeros_like(block);
  ebb::gradient(viewed)(block, x, y, &d_block, nullptr, nullptr);
  check::near(d_block(1, 2), 2 * y[1] * x[2], "zeros_like of a block");
  MatrixXd dense = MatrixXd::Zero(2, 3);
  Eigen::Ref<MatrixXd> other_strides = dense;
  check::throws([&] { ebb::gradient(viewed)(block, x, y, &other_strides, nullptr, nullptr); }, "different sizes");

  const Eigen::SparseMatrix<double> sparse = a.topRows(3).sparseView();
  Eigen::SparseMatrix<double> d_sparse = ebb::zeros_like(sparse);
  ebb::gradient(quadratic)(sparse, x, &d_sparse, nullptr);
  check::near(d_sparse.coeff(1, 2), x[1] * x[2], "a sparse matrix");
  Eigen::SparseMatrix<double> diagonal = MatrixXd::Identity(3, 3).sparseView();
  Eigen::SparseMatrix<double> reversed = MatrixXd::Identity(3, 3).rowwise().reverse().sparseView();
  check::throws([&] { ebb::gradient(quadratic)(diagonal, x, &reversed, nullptr); }, "different sizes or keys");
  return check::failures;
}

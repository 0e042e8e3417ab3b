// Jacobians and Hessians as Eigen matrices.
#include <ebb/eigen.hpp>

#include "../support/expect.hpp"

namespace {

using Eigen::MatrixXd;
using Eigen::VectorXd;

VectorXd differences(const VectorXd& x) { return (x.tail(x.size() - 1) - x.head(x.size() - 1)).array().square(); }

void same(const MatrixXd& got, const MatrixXd& expected, int line = __builtin_LINE()) {
  check::that(got.rows() == expected.rows() && got.cols() == expected.cols() && got.isApprox(expected, 1e-12),
              "the expected matrix", line);
}

}  // namespace

int main() {
  const VectorXd x = Eigen::Vector3d(1, 3, 6);
  const MatrixXd slopes{{-4, 4, 0}, {0, -6, 6}};
  same(ebb::eigen::jacobian(differences)(x), slopes);
  const auto sparse = ebb::eigen::sparse_jacobian(differences);
  same(sparse(x), slopes);
  check::that(sparse(VectorXd::Zero(3)).nonZeros() == 4, "zeros stay in the pattern");
  check::throws([&] { sparse(VectorXd::Zero(4)); }, "another size");

  Eigen::SparseMatrix<double> stiffness = MatrixXd{{2, -1, 0}, {-1, 2, -1}, {0, -1, 2}}.sparseView();
  const auto energy = [&](const Eigen::Ref<const VectorXd>& u) { return u.dot(stiffness * u) / 2; };
  same(ebb::eigen::hessian(energy)(x), stiffness);
  const Eigen::SparseMatrix<double> curvature = ebb::eigen::sparse_hessian(energy)(x);
  same(curvature, stiffness);
  check::that(curvature.nonZeros() == 7, "a tridiagonal pattern");

  const auto transposed = [](const Eigen::Matrix2d& a) { return 2 * a.transpose(); };
  same(ebb::eigen::jacobian(transposed)(Eigen::Matrix2d::Ones()),
       MatrixXd{{2, 0, 0, 0}, {0, 0, 2, 0}, {0, 2, 0, 0}, {0, 0, 0, 2}});
  return check::failures;
}

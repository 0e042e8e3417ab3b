#include <Eigen/Dense>
#include <Eigen/Sparse>

#include "../support/tapes.hpp"

namespace {

template <class T>
T linear_algebra(const std::vector<T>& x) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  const Matrix a = Eigen::Map<const Matrix>(x.data(), 3, 3);
  const Matrix positive = a * a.transpose() + Matrix::Identity(3, 3) * 2.0;
  const Vector b = a.col(0).array().exp() * a.row(1).transpose().array().sqrt() + 1.0;
  const Eigen::Matrix<T, 3, 3> fixed = a;
  const Eigen::Vector3d plain(1, 2, 3);
  const Eigen::SparseMatrix<T> sparse = positive.sparseView();
  const Matrix large = a.replicate(8, 8);
  return positive.llt().solve(b).norm() + a.partialPivLu().solve(b).sum() +
         positive.householderQr().solve(b).maxCoeff() + fixed.determinant() * (fixed.inverse() * plain).dot(b) +
         (sparse * b).sum() + (large * large).trace() +
         Eigen::SelfAdjointEigenSolver<Matrix>(positive).eigenvalues()[0] +
         b.cwiseProduct(plain.cast<T>()).stableNorm();
}

/// Eigen's own substitutions skip a load that is zero.
template <class T>
T under_point_load(const std::vector<T>& x) {
  using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;
  Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic> stiffness(3, 3);
  stiffness << 4, -1, 0, -1, x[3], -2, 0, -2, 6;
  const Vector load = Eigen::Map<const Vector>(x.data(), 3);
  const Eigen::SimplicialLLT<Eigen::SparseMatrix<T>> factors(stiffness.sparseView());
  return stiffness.llt().solve(load).sum() * 2 + Vector(factors.solve(load))[0];
}

}  // namespace

int main() {
  check::on_tape<ebb::TapeOptions>("under_point_load", GENERIC(under_point_load), {0, 0, 1, 5}, 1e-7);
  check::on_tape<ebb::TapeOptions>("under_point_load", GENERIC(under_point_load), {0, 0, 0, 5}, 1e-7);
  const check::Numbers point = {1.4, 0.2, 0.5, 0.3, 1.9, 0.7, 0.1, 0.6, 1.2};
  check::on_tape<ebb::TapeOptions>("linear_algebra", GENERIC(linear_algebra), point, 1e-7);
  check::on_tape<Reused>("linear_algebra", GENERIC(linear_algebra), point, 1e-7);
  return check::failures;
}

// Products that are large enough for Eigen's blocked kernel, in each storage order.
#include <Eigen/Core>

#include "../support/check.hpp"

template <class T>
double products(const double* x, int n) {
  using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
  using ByRows = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;
  const Matrix a = Matrix::NullaryExpr(
      n - 1, n + 2, [&](Eigen::Index i, Eigen::Index j) { return T(x[(i + (5 * j)) % n] / (1 + i)); });
  const Matrix square = a * a.transpose();
  ByRows result = square * a;
  result.leftCols(n).noalias() -= T(x[0]) * a.leftCols(n - 1).transpose() * a.rightCols(n);
  return result.norm();
}

int main() {
  CHECK_MODES(products<double>);
  CHECK_MODES_IN_FLOAT(products<float>);
  return check::failures;
}

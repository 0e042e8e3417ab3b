// Eigen's dense kernels at sizes that go by halves, and wherever else a routine can stand.
// flags: -O1
#include <Eigen/Cholesky>
#include <Eigen/LU>

#include "points.hpp"

namespace {

using Eigen::MatrixXd, Eigen::VectorXd;
using ByRows = Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor>;

int size = 0;

/// It is a permuted diagonal at the origin.
MatrixXd matrix(const double* x, int shift = 1) {
  MatrixXd a(size, size);
  for (int i = 0; i < size * size; ++i) a(i) = std::sin(1.0 + (i * i)) * x[i % 3] / size;
  for (int i = 0; i < size; ++i) a(i, (i + shift) % size) += 2 + (i % 3);
  return a;
}

double weigh(const MatrixXd& a) {
  double sum = 0;
  for (int i = 0; i < a.size(); ++i) sum += std::cos(i) * a(i);
  return sum;
}

double products(const double* x) {
  const MatrixXd a = matrix(x);
  const ByRows b = matrix(x, 2);
  MatrixXd c = (x[0] * a * b) + (b.transpose() * a.transpose());
  c += a.triangularView<Eigen::UnitUpper>() * b;
  c += b * a.selfadjointView<Eigen::Upper>();
  c.selfadjointView<Eigen::Lower>().rankUpdate(a, x[1]);
  return weigh(c);
}

double by_cholesky(const double* x) {
  const MatrixXd a = matrix(x, 0);
  const Eigen::LLT<MatrixXd, Eigen::Upper> factor(a);
  return weigh(factor.matrixLLT()) + weigh(factor.solve(a.leftCols(size / 2))) +
         weigh(a.triangularView<Eigen::Lower>().solve<Eigen::OnTheRight>(matrix(x)));
}

/// The solves go past the factors, and the determinant and the assigned copy through them.
double by_lu(const double* x) {
  const MatrixXd a = matrix(x);
  Eigen::PartialPivLU<MatrixXd> lu(a);
  VectorXd load = VectorXd::LinSpaced(size, 0, x[2]);
  for (int step = 0; step < 70; ++step) load += lu.solve(load) / 64;
  const double first = weigh(load) + weigh(lu.inverse()) + std::log(std::fabs(lu.determinant()));
  const double twice[] = {2 * x[0], 2 * x[1], 2 * x[2]};
  const Eigen::PartialPivLU<MatrixXd> other(matrix(twice));
  lu = other;
  return first + weigh(lu.solve(load));
}

double determinant(const double* x) { return MatrixXd(MatrixXd::Map(x, 3, 3)).partialPivLu().determinant(); }

MatrixXd workspace;

double in_global(const double* x) {
  workspace = matrix(x);
  workspace.leftCols(size / 2).noalias() += workspace.rightCols(size / 2) * matrix(x).topLeftCorner(size / 2, size / 2);
  return weigh(workspace);
}

/// The root of a zero has an infinite slope, which meets a zero factor.
double root_of_product(const double* x) {
  const MatrixXd a = MatrixXd::Constant(8, 8, x[0]);
  return std::sqrt((a * a.transpose()).eval()(0, 0));
}

double stepped(const double* x) {
  VectorXd state = VectorXd::Ones(size);
  const MatrixXd a = matrix(x, 0);
  for (int step = 0; step < 300; ++step) {
    const MatrixXd system = (a * a.transpose()) + (state * state.transpose() / size);
    state = (state + system.partialPivLu().solve(state + VectorXd::Ones(size))) / 2;
  }
  return weigh(state);
}

void checkpoints() {
  const check::Point x{0.3, -0.2, 0.5};
  check::Point whole(3);
  check::Point replayed(3);
  ebb::gradient(stepped)(x.data(), whole.data());
  ebb::memory_limit(1 << 20);
  ebb::gradient(stepped)(x.data(), replayed.data());
  for (std::size_t i = 0; i < x.size(); ++i) {
    check::agrees_at(whole[i], check::difference(stepped, x, i), "the gradient", "stepped", x, i, __LINE__);
    check::near(replayed[i], whole[i], "the gradient with checkpoints");
  }
}

}  // namespace

int main() {
  for (const int n : {0, 1, 9, 45, 70}) {
    size = n;
    CHECK_SLOPES(products, {0, 0, 0}, {0.3, -0.2, 0.5});
    CHECK_SLOPES(by_cholesky, {0, 0, 0}, {0.3, -0.2, 0.5});
    CHECK_SLOPES(by_lu, {0, 0, 0}, {0.3, -0.2, 0.5});
    CHECK_SLOPES(in_global, {0.3, -0.2, 0.5});
  }
  CHECK_SLOPES(determinant, {0, 0, 0, 1, 2, 3, 4, 5, 7}, {0, 0, 0, 1, 0, 0, 0, 1, 0}, {1, 2, 3, 2, 4, 6, 1, 0, 1},
               {1, 2, 3, 4, 5, 6, 7, 8, 9}, {0, 0, 0, 0, 0, 0, 0, 0, 1});
  CHECK_SLOPES(root_of_product, {0});
  size = 20;
  checkpoints();
  return check::failures;
}

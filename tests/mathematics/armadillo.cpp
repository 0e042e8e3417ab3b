// Armadillo, through its calls of BLAS and LAPACK, and with the fallbacks that its solvers have.
// flags: -O1 -Wno-deprecated-declarations -larmadillo
#include <armadillo>

#include "points.hpp"

namespace {

/// It is too large for Armadillo's own formulas, and diagonal at the origin.
arma::mat matrix(const double* x) {
  arma::mat a(5, 5);
  for (int i = 0; i < 25; ++i) a[i] = std::sin(1.0 + (i * i)) * x[i % 4];
  a.diag() += arma::linspace(4, 8, 5);
  return a;
}

double algebra(const double* x) {
  const arma::mat a = matrix(x);
  const arma::mat square = a * a.t();
  const arma::vec solution = arma::solve(a, arma::vec(square.col(1)));
  return arma::norm(solution) + arma::accu(arma::inv(a)) + (arma::det(a) / 1000) + arma::accu(arma::chol(square)) +
         arma::eig_sym(square)[0] + arma::svd(a)[1];
}

}  // namespace

int main() {
  CHECK_SLOPES(algebra, {1, 0.5, -0.3, 0.7}, {0, 0, 0, 0});
  return check::failures;
}

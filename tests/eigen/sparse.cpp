// Eigen's sparse matrices and solvers.
#include <Eigen/Sparse>
#include <vector>

#include "../support/check.hpp"

using Sparse = Eigen::SparseMatrix<double>;

template <class Solver>
double solved(const double* x, int n) {
  std::vector<Eigen::Triplet<double>> entries;
  for (int i = 0; i < n; ++i) {
    entries.emplace_back(i, i, 4 + x[i]);
    entries.emplace_back(i, (i + 5) % n, -x[i] * x[0]);
    entries.emplace_back((i + 5) % n, i, -x[i] * x[0]);
  }
  Sparse a(n, n);
  a.setFromTriplets(entries.begin(), entries.end());
  const Sparse square = a * Sparse(a.transpose()) + a;
  const Solver solver(square);
  const Eigen::VectorXd solution = solver.solve(a * Eigen::Map<const Eigen::VectorXd>(x, n));
  return solution.squaredNorm();
}

int main() {
  CHECK_MODES(solved<Eigen::SimplicialLDLT<Sparse>>);
  CHECK_MODES(solved<Eigen::SparseLU<Sparse>>);
  CHECK_MODES(solved<Eigen::ConjugateGradient<Sparse>>);
  return check::failures;
}

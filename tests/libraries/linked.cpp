// Differentiates through model.cpp, which is linked as an object file or a library.
#include <memory>

#include "../support/second_order.hpp"
#include "model.hpp"

const std::unique_ptr<Law> law(make_law());

double stored_energy(const double* x, int n) {
  std::vector<double> strain(x + 1, x + n);
  for (int step = 0; step < 2; ++step) relax(strain.data(), n - 1, x[0]);
  return law->energy(strain) * strain[0];
}

const std::unique_ptr<Bond> bond(make_bond());

double chain_energy(const double* x, int n) {
  std::vector<double> places(x, x + n);
  smooth(places.data(), n);
  double sum = 0;
  for (int i = 1; i < n; ++i) sum += bond->energy(places[i - 1], places[i]);
  return sum;
}

/// An entry of a pattern may be zero, but none may be missing.
void check_sparse(ebb::SparseMatrix sparse, const ebb::DenseMatrix& dense, int line = __builtin_LINE()) {
  const ebb::Csr& matrix = sparse(check::point.data());
  std::vector<double> rest(matrix.rows * matrix.columns);
  dense(check::point.data(), rest.data());
  for (int i = 0; i < matrix.rows; ++i)
    for (int k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k)
      rest[(i * matrix.columns) + matrix.column[k]] -= matrix.value[k];
  for (const double entry : rest) check::near(entry, 0, "the difference from the dense matrix", 1e-12, line);
}

/// An argument says that the link has the bodies of model.cpp, and so needs no export.
int main(int count, char** /*words*/) {
  CHECK_MODES(stored_energy);
  CHECK_OVER_FORWARD(chain_energy);
  constexpr int n = check::size;
  const auto energy = [](const double* x) { return chain_energy(x, n); };
  check_sparse(ebb::sparse_hessian(energy, n), ebb::hessian(energy, n));
  const auto forces = [](const double* x, double* y) {
    for (int i = 1; i < n; ++i) y[i] = bond->energy(x[i - 1], x[i]);
    relax(y, n / 2, 0.5);
  };
  check_sparse(ebb::sparse_jacobian(forces, n, n), ebb::jacobian(forces, n, n));
  double slope = 0;
  ebb::gradient(reverse_only)(2, &slope);
  check::near(slope, 12, "the reverse half");
  check::near(ebb::differentiate(forward_only)(2), 4, "the forward half");
  double (*volatile chosen)(double) = forward_only;
  const auto add_slope = [&] { ebb::gradient(chosen)(2, &slope); };
  if (count == 1) {
    check::throws(add_slope, "'forward_only(double)' has no derivative: its file exports only");
  } else {
    add_slope();
    check::near(slope, 16, "the sum of both slopes");
  }
  return check::failures;
}

// A matrix takes several calls of the function, which must all give the same result.
// flags: -O0
#include <ebb/ebb.hpp>
#include <string>
#include <vector>

#include "../support/expect.hpp"

namespace {

constexpr int n = 9;
int calls = 0;
double step = 0;  // by which each call's factor differs from the last

double factor() { return 1 + (step * ++calls); }

// Requests for one function share their code, and with it the line in their errors.
template <int Copy>
double objective(const double* x) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += x[i] * x[i];
  return (factor() * sum) - n;
}

template <int Copy>
void residual(const double* x, double* y) {
  const double scale = factor();
  for (int i = 0; i < n; ++i) y[i] = (scale * x[i] * x[i]) - 1;
}

/// `entry(x)` computes a matrix, and returns its first entry. The outputs are 0 at that point, up to the steps.
template <class Entry>
void expect_checked(const Entry& entry, int line = __builtin_LINE()) {
  const std::vector<double> x(n, 1);
  for (const double rounding : {0.0, 1e-15}) {
    step = rounding;
    check::near(entry(x.data()), 2, "the first entry", 1e-12, line);
  }
  step = 0.01;
  const std::string words = "repeated_calls.cpp:" + std::to_string(line);
  check::throws([&] { entry(x.data()); }, words.c_str(), line);
  check::throws([&] { entry(x.data()); }, "two different results", line);
  step = 0;
  check::near(entry(x.data()), 2, "the first entry after an error", 1e-12, line);
}

auto dense(ebb::DenseMatrix matrix) {
  return [matrix = std::move(matrix)](const double* x) {
    std::vector<double> entries(std::size_t{n} * n);
    matrix(x, entries.data());
    return entries[0];
  };
}

auto sparse(ebb::SparseMatrix&& matrix) {
  return [&matrix](const double* x) { return matrix(x).value[0]; };
}

}  // namespace

int main() {
  expect_checked(dense(ebb::jacobian(residual<0>, n, n)));
  expect_checked(dense(ebb::hessian(objective<0>, n)));
  expect_checked(dense(ebb::hessian_diagonal(objective<1>, n)));
  expect_checked(sparse(ebb::sparse_jacobian(residual<1>, n, n)));
  expect_checked(sparse(ebb::sparse_hessian(objective<2>, n)));

  std::vector<double> both(std::size_t{n} * n, 1);
  check::throws([&] { ebb::hessian(objective<0>, n)(both.data(), both.data()); }, "overlaps the point");
  return check::failures;
}

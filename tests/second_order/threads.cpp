// Second derivatives and sparsity patterns of functions that run on several threads.
#include <omp.h>

#include <ebb/sparse.hpp>
#include <thread>
#include <vector>

#include "../openmp/leaks.hpp"
#include "../support/second_order.hpp"

namespace {

double chain(const double* x, int n) {
  double sum = 0;
  float rough = 0;
#pragma omp parallel for reduction(+ : sum, rough)
  for (int i = 1; i < n; ++i) {
    sum += std::sin(x[i] * x[i - 1]);
    rough += static_cast<float>(i);
  }
  return sum * rough;
}

double workspace[check::size];

/// The workspace is global, so the threads look up its tangents by address.
double in_steps(const double* x, int n) {
  std::vector<double> y(n);
  double total = 0;
#pragma omp parallel
  {
#pragma omp for schedule(dynamic)
    for (int i = 0; i < n; ++i) workspace[i] = x[i] * x[i];
#pragma omp for
    for (int i = 0; i < n; ++i) {
      const std::vector<double> pair(workspace + (i / 2), workspace + (i / 2) + 2);
      y[i] = pair[0] * pair[1];
#pragma omp atomic
      total += y[i];
    }
#pragma omp single
    for (int i = 0; i < 2; ++i) {
#pragma omp task
#pragma omp critical
      total += y[i] * x[0];
    }
  }
  return total;
}

double on_threads(const double* x, int /*n*/) {
  double left = 0;
  std::thread other([&] { left = std::exp(x[0] * x[1]); });
  const double right = x[1] * x[2] * x[2];
  other.join();
  return left + right;
}

/// Compares a sparse Hessian with the dense one, and counts its entries.
template <check::Function F>
void has_pattern(std::size_t entries, int line = __builtin_LINE()) {
  const auto f = [](const double* x) { return F(x, check::size); };
  std::vector<double> dense(std::size_t{check::size} * check::size);
  ebb::hessian(f, check::size)(check::point.data(), dense.data());
  auto sparse = ebb::sparse_hessian(f, check::size);
  for (int repeat = 0; repeat < 2; ++repeat) {
    const ebb::Csr& found = sparse(check::point.data());
    std::vector<double> spread(dense.size());
    for (int row = 0; row < found.rows; ++row)
      for (int k = found.row_start[row]; k < found.row_start[row + 1]; ++k)
        spread[(row * check::size) + found.column[k]] = found.value[k];
    for (std::size_t k = 0; k < dense.size(); ++k) check::near(spread[k], dense[k], "a sparse entry", 1e-11, line);
    check::that(found.value.size() == entries, "the pattern has no needless entry", line);
  }
}

void finds_a_jacobians_pattern() {
  const auto f = [](const double* x, double* y) {
    float sum = 0;
#pragma omp parallel for reduction(+ : sum)
    for (int i = 0; i < 4; ++i) {
      y[i] = x[i] * x[i + 1];
      sum += static_cast<float>(2 * x[i + 6]);
    }
    y[4] = sum;
  };
  auto sparse = ebb::sparse_jacobian(f, check::size, 5);
  const ebb::Csr& found = sparse(check::point.data());
  check::that(found.column == std::vector{0, 1, 1, 2, 2, 3, 3, 4, 6, 7, 8, 9}, "the columns of a Jacobian");
  check::near(found.value.front() * found.value.back(), 2 * check::point[1], "the entries of a Jacobian");
}

}  // namespace

int main() {
  for (const int threads : {1, 3}) {
    omp_set_num_threads(threads);
    CHECK_OVER_FORWARD(chain);
    CHECK_OVER_FORWARD(in_steps);
    has_pattern<chain>((3 * check::size) - 2);
    has_pattern<in_steps>(19);
    finds_a_jacobians_pattern();
  }
  CHECK_OVER_FORWARD(on_threads);
  has_pattern<on_threads>(7);
  return check::failures;
}

// A call through a pointer that is written directly in a parallel region.
// flags: -O1 -fopenmp
#include "../support/check.hpp"

namespace {

double cube(double x) { return x * x * x; }

double (*chosen)(double) = nullptr;

double sum_of_chosen(const double* x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum) num_threads(2)
  for (int i = 0; i < n; ++i) sum += chosen(x[i]);
  return sum;
}

}  // namespace

int main() {
  chosen = cube;
  CHECK_MODES(sum_of_chosen);
  return check::failures;
}

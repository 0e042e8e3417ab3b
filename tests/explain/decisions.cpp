// Each comment gives words that `--explain` must say about the next line of code.
#include <cmath>
#include <ebb/ebb.hpp>

double misfit(const double* x, int n) {
  double sum = 0;
  // says: reversed term by term
  for (int i = 0; i < n; ++i) sum += std::exp(x[i]);
  return sum;
}

double orbit(double x, int steps) {
  // says: stores 8 bytes an iteration
  // says: is checkpointed
  // says: more than a sum
  // says: stores the result of 'cos' (double, 8 bytes an iteration)
  for (int i = 0; i < steps; ++i) x = std::sin(x);
  return x;
}

double norm(const float* x, int n) {
  float sum = 0;
  // says: not known before it starts
  // says: cannot be checkpointed, since it is not under ebb::gradient
  for (int i = 0; i < n; ++i) {
    // says: reloads a value read from 'x'
    // says: stores a value read from 'x' (float, 4 bytes an iteration), since that memory may change
    sum += x[i] * x[i];
  }
  return std::sqrt(sum);
}

double chosen(const double* x, int n) {
  double last = 1;
  for (int i = 0; i < n; ++i) {
    // says: recomputes 'shifted'
    const double shifted = x[i] + 1;
    // says: stores a comparison (bool, 1 byte an iteration)
    last = last > 2 ? shifted * shifted : last + x[i];
  }
  return last;
}

double scratch[2];

double through_global(double x) {
  // says: looks up a derivative by address
  scratch[x > 0 ? 1 : 0] = x * x;
  return scratch[1];
}

double gathered(const double* x, const int* places, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)
  // says: each has a private sum
  for (int i = 0; i < n; ++i) sum += std::sin(x[places[i]]);
  return sum;
}

void request() {
  // says: the gradient of 'misfit'
  ebb::gradient(misfit);
  // says: the forward derivative of 'misfit', which stores nothing
  ebb::jvp(misfit);
  ebb::gradient(orbit);
  ebb::gradient(norm);
  // says: the split gradient of 'norm'
  ebb::split(norm);
  ebb::gradient(chosen);
  ebb::gradient(through_global);
  ebb::gradient(gathered);
}

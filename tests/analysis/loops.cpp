// Which loads survive until the reverse sweep, and which loops can be reversed early or replayed. run.sh explains the
// comments.
#include <cmath>
#include <ebb/ebb.hpp>

// print: squares overwrites
// squares: load double{{.*}}; survives
double squares(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += x[i] * x[i];
  return total;
}

// print: in_place overwrites
// in_place: load double{{.*}}; may be overwritten
double in_place(double* x, int n) {
  for (int i = 0; i < n; ++i) x[i] *= x[i];
  return 0;
}

// Under `split` the caller may change anything between the sweeps.
// print: cubes overwrites
// cubes: load double{{.*}}; may be overwritten
double cubes(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += x[i] * x[i] * x[i];
  return total;
}

// print: stepped loops
// stepped:      : memory forbids reversal term by term; it can be replayed
// stepped-NEXT: : memory allows reversal term by term; it can be replayed
double stepped(const double* x, int n) {
  double u[64] = {};
  for (int step = 1; step < n; ++step) u[step % 64] = std::sin(u[(step - 1) % 64] + x[0]);
  double total = 0;
  for (int i = 0; i < n; ++i) total += u[i % 64] * x[i];
  return total;
}

// print: retried loops
// retried: no replay, for an exception that is caught
double risky(int step);
double retried(double x, int n) {
  for (int step = 0; step < n; ++step) {
    try {
      x = std::sin(x + risky(step));
    } catch (...) {
      x /= 2;
    }
  }
  return x;
}

void request() {
  (void)ebb::gradient(squares, "x");
  (void)ebb::gradient(in_place, "x");
  (void)ebb::split(cubes, "x");
  (void)ebb::gradient(stepped, "x");
  (void)ebb::gradient(retried, "x");
}

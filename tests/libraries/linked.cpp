// Differentiates through model.cpp, which is linked as an object file or a library.
#include <memory>

#include "../support/check.hpp"
#include "model.hpp"

const std::unique_ptr<Law> law(make_law());

double stored_energy(const double* x, int n) {
  std::vector<double> strain(x + 1, x + n);
  for (int step = 0; step < 2; ++step) relax(strain.data(), n - 1, x[0]);
  return law->energy(strain) * strain[0];
}

int main() {
  CHECK_MODES(stored_energy);
  double slope = 0;
  ebb::gradient(reverse_only)(2, &slope);
  check::near(slope, 12, "the reverse half");
  check::near(ebb::differentiate(forward_only)(2), 4, "the forward half");
  double (*volatile chosen)(double) = forward_only;
  check::throws([&] { ebb::gradient(chosen)(2, &slope); },
                "'forward_only(double)' has no derivative: its file exports only");
  return check::failures;
}

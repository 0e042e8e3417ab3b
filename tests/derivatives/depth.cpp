// A derivative must not overflow a stack that the plain call fits in.
#include "../support/check.hpp"

double chain(double x, int depth) {
  if (depth == 0) return x;
  const double inner = chain(x + (1e-5 * std::sin(x)), depth - 1);
  return inner + (1e-5 * std::cos(inner));
}

double long_loop(double x, long steps) {
  for (long step = 0; step < steps; ++step) {
    double scratch[2] = {x, 1e-7};
    x += scratch[1 - (steps < 0)] * scratch[steps < 0] * x;
  }
  return x;
}

int main() {
  constexpr int depth = 50'000;
  double slope = 0;
  check::near(ebb::gradient(chain)(0.5, depth, &slope, nullptr), chain(0.5, depth), "the value");
  check::near(slope, (chain(0.5001, depth) - chain(0.4999, depth)) / 0.0002, "deep recursion", 1e-6);
  check::near(ebb::differentiate(chain)(0.5, depth), slope, "in forward mode", 1e-10);

  constexpr long steps = 2'000'000;
  const double value = ebb::gradient(long_loop)(0.5, steps, &(slope = 0), nullptr);
  check::near(slope, value * value * 4, "a long loop", 1e-6);
  check::near(ebb::differentiate(long_loop)(0.5, steps), slope, "in forward mode", 1e-9);
  return check::failures;
}

#include <ebb/ebb.hpp>
#include <vector>

#include "stated.hpp"

// Its whole tape would take 80 MB.
double simulate(std::vector<double>& state, int steps) {
  for (int step = 0; step < steps; ++step)
    for (double& value : state) value -= 1e-4 * value * value;
  return state[0];
}

int main() {
  std::vector<double> state(512, 1), d_state(512);
#include "memory/checkpoints_1.inc"
  double value = 1, slope = 1;
  for (int step = 0; step < 20000; ++step) {
    slope *= 1 - (2e-4 * value);
    value -= 1e-4 * value * value;
  }
  check::near(d_state[0], slope, "the slope", 1e-10);
  check::that(ebb::memory_limit() == 64 << 20, "the limit is 64 MiB");
  return check::failures;
}

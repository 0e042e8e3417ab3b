#include <cmath>
#include <ebb/ebb.hpp>

#include "stated.hpp"

#include "mathematics/your_own_iterations_1.inc"

int main() {
  check::near(ebb::differentiate(cubic_root)(2), 0.25, "the slope of the root");
  return check::failures;
}

#include <cfloat>
#include <ebb/ebb.hpp>

#include "stated.hpp"

#include "explain/rounding_error_1.inc"

int main() {
#include "explain/rounding_error_2.inc"
  check::near(estimate.error / DBL_EPSILON, 1e8, "the error", 1e-6);
  check::that(worst.name == "large", "the worst variable");
  return check::failures;
}

// Code that Ebb cannot see may read the errno that a call of <cmath> has set, although this file never names it.
// flags: -O2
#include <ebb/ebb.hpp>

#include "../support/expect.hpp"

// It stands for a function of another file.
extern "C" int* error_number();
asm(".text\nerror_number: jmp __errno_location@PLT");

namespace {

double guarded_root(double x) {
  *error_number() = 0;
  const double y = std::sqrt(x);
  return *error_number() == 0 ? y : 3 * x;
}

}  // namespace

int main() {
  for (const auto& [x, slope] : {std::pair(-1.0, 3.0), std::pair(4.0, 0.25)}) {
    double dx = 0;
    check::near(ebb::gradient(guarded_root)(x, &dx), guarded_root(x), "the value");
    check::near(dx, slope, "the gradient");
    check::near(ebb::differentiate(guarded_root)(x), slope, "the forward derivative");
  }
  return check::failures;
}

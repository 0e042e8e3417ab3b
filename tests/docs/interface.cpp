#include <cmath>
#include <ebb/ebb.hpp>
#include <vector>

#include "stated.hpp"

#include "interface/arguments_and_their_adjoints_1.inc"
#include "interface/arguments_and_their_adjoints_2.inc"

void values() {
#include "interface/derivatives_as_values_1.inc"
  check::near(energy, 18, "the value");
}

void adjoints() {
#include "interface/arguments_and_their_adjoints_3.inc"
}

#include "interface/gradient_1.inc"

void gradient() {
#include "interface/gradient_2.inc"
#include "interface/gradient_3.inc"
#include "interface/gradient_4.inc"
  pointer(2, 3, &da, &db);
  held(2, 3, &da, &db);
  check::near(da, 12, "an unnamed input's adjoint");
  check::near(db, 16, "db");
}

#include "interface/outputs_1.inc"

void outputs() {
#include "interface/outputs_2.inc"
}

void forward_mode() {
#include "interface/forward_mode_1.inc"
}

void split_mode() {
#include "interface/split_reverse_mode_1.inc"
  check::near(y, 12, "y");
}

#include "interface/stopping_a_derivative_1.inc"
#include "interface/stopping_a_derivative_2.inc"

double table_lookup(double x) { return x * x; }

int main() {
  values();
  adjoints();
  gradient();
  outputs();
  forward_mode();
  split_mode();
  check::near(ebb::differentiate(g)(3), 3, "the slope of g");
  check::near(ebb::differentiate([](double x) { return x + table_lookup(x); })(3), 1, "the slope beside a table");
  return check::failures;
}

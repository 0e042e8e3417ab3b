#include <ebb/ebb.hpp>
#include <vector>

#include "stated.hpp"

#include "tape/top_1.inc"

void first_sweep() {
#include "tape/top_2.inc"
  check::near(value, 3 * std::sin(3), "the value");
  check::near(slope, std::sin(3) + (3 * std::cos(3)), "the slope");
}

#include "tape/options_1.inc"

void options() {
#include "tape/options_2.inc"
  ebb::BasicReal<Mine> x = 3;
  tape.input(x);
  ebb::BasicReal<Mine> y = x * x;
  tape.adjoint(tape.output(y)) = {1, 2, 3, 4};
  tape.reverse();
  check::stated(tape.adjoint(x), {6, 12, 18, 24}, "the four adjoints");
}

struct Factors {
  double pivot = 4;
};

#include "tape/external_functions_1.inc"

void Solve::primal(const double* x, double* y) { *y = *x / factors.pivot; }
void Solve::reverse(const double* dy, double* dx) { *dx = *dy / factors.pivot; }
void Solve::forward(const double* dx, double* dy) { *dy = *dx / factors.pivot; }

void external_function() {
  ebb::Tape tape;
  std::vector<ebb::Real> inputs{2}, outputs(1);
  tape.input(inputs[0]);
#include "tape/external_functions_2.inc"
  tape.adjoint(tape.output(outputs[0])) = 1;
  tape.reverse();
  check::near(outputs[0].value(), 0.5, "the solution");
  check::near(tape.adjoint(inputs[0]), 0.25, "its slope");
}

#include "tape/compiled_kernels_1.inc"

double norm(const double* x, int n, double weight) { return weight * std::hypot(x[0], x[n - 1]); }

void compiled_kernel() {
  ebb::Tape tape;
  std::vector<ebb::Real> values{3, 4};
  const int n = 2;
  ebb::Real weight = 2;
  tape.input(values[0]);
  tape.input(weight);
#include "tape/compiled_kernels_2.inc"
  tape.adjoint(tape.output(y)) = 1;
  tape.reverse();
  check::near(tape.adjoint(values[0]), 1.2, "a value's adjoint");
  check::near(tape.adjoint(weight), 5, "the weight's");
}

int main() {
  first_sweep();
  options();
  external_function();
  compiled_kernel();
  return check::failures;
}

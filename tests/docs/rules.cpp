#include <array>
#include <cmath>
#include <cstdio>
#include <ebb/ebb.hpp>

#include "stated.hpp"

#include "rules/top_1.inc"
#include "rules/top_2.inc"

// Only the rule gives it a slope.
double soft_step(double x) { return 1 / (1 + std::exp(-ebb::constant(x))); }

void twice(double* x, int n) {
  for (int i = 0; i < n; ++i) x[i] *= 2;
}

struct TwiceRule {
#include "rules/pointers_1.inc"
  static void jvp(double* x, int n, double* dx, const int*) {
    twice(x, n);
    twice(dx, n);
  }
};
EBB_RULE(twice, TwiceRule);

double workspace[2];

double through_a_global(double x) {
  workspace[1] = x;
  twice(workspace, 2);
  return workspace[1];
}

double f(double scale, const double* x, int n) { return scale * soft_step(x[0] * x[n - 1]); }

int main() {
  check::near(ebb::differentiate([](double x) { return soft_step(x); })(0), 0.25, "the forward rule's slope");
  check::near(ebb::differentiate(through_a_global)(1), 2, "the slope through a global");
  const std::array<double, 3> x{0.5, 1, 2};
  bool agrees = false;
  {
#include "rules/checking_a_derivative_1.inc"
    agrees = check && check.entries == 3;
  }
  check::that(agrees, "the reverse rule agrees with finite differences");
  return check::failures;
}

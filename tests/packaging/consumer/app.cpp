// Needs the headers, the plugin and, for the values that the loop stores, the runtime.
#include <cstdio>
#include <ebb/ebb.hpp>

double power(double x, int n) {
  double product = 1;
  for (int i = 0; i < n; ++i) product *= x;
  return product;
}

int main() {
  double dx = 0;
  const double y = ebb::gradient(power, "x")(2, 5, &dx, nullptr);
  std::printf("x^5 at 2 is %g, with slope %g\n", y, dx);
  return y == 32 && dx == 80 ? 0 : 1;
}

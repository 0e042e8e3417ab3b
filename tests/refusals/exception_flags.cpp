// A derivative raises floating-point flags that the plain call does not.
#include <cfenv>
#include <cmath>
#include <ebb/ebb.hpp>

double guarded(double x) {
#pragma STDC FENV_ACCESS ON
  std::feclearexcept(FE_ALL_EXCEPT);
  const double root = std::sqrt(x);
  return std::fetestexcept(FE_DIVBYZERO) != 0 ? 0 : root + x;  // error: floating-point exception flags
}

int main() { return static_cast<int>(ebb::differentiate(guarded)(0)); }

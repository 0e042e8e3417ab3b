// An integer's derivative is never lost on the way.
#include <clad/Differentiator/Differentiator.h>

double elsewhere(int n);
int kept;

double passes(int n) {
  return elsewhere(n);  // error: cannot differentiate with respect to an integer
}

double stores(double x, int n) {
  kept = 2 * n;  // error: cannot differentiate with respect to an integer
  return x;
}

void request() {
  clad::differentiate(passes, "n");
  clad::gradient(stores, "x, n");
  clad::gradient(stores);
}

// Needs the link step, because the function is in a library.
#include <ebb/ebb.h>
#include <stddef.h>

double power(double x, int n);
double power_gradient(double x, int n, double* dx, int* dn) EBB_GRADIENT(power);

int main(void) {
  double dx = 0;
  return power_gradient(2, 5, &dx, NULL) == 32 && dx == 80 ? 0 : 1;
}

/* Fits the rate at which a cup cools, by gradient descent. The gradient passes through a C++ file and a C file.
 *
 *   ebbcc -O2 -c main.c integrate.c && ebb++ -O2 cup.cpp main.o integrate.o && ./a.out */
#include <ebb/ebb.h>
#include <math.h>
#include <stdio.h>

#include "cup.h"

double misfit_gradient(double rate, double* d_rate) EBB_GRADIENT(misfit);

int main(void) {
  double rate = 0.1;
  for (int step = 0; step < 100; ++step) {
    double slope = 0;
    misfit_gradient(rate, &slope);
    rate -= 2e-6 * slope;
  }
  printf("rate %.4f, misfit %.1e\n", rate, misfit(rate));
  return fabs(rate - 0.15) > 1e-4;
}

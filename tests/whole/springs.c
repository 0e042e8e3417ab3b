#include "springs.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

double closed_cube(double x);
double closed_dot(const double* numbers, int count);
EBB_CONSTANT double closed_noise(double x);
double cblas_ddot(int count, const double* x, int x_step, const double* y, int y_step);

static double stiffness; /* This is a tentative definition. */

static double cubic(double x) { return stiffness * x * x * x; }

void use_cubic_law(struct Chain* chain) {
  stiffness = 1;
  chain->law = cubic;
}

double chain_energy(const struct Chain* chain) {
  double total = 0;
  for (int i = 1; i < chain->count; ++i) total += chain->law(chain->places[i] - chain->places[i - 1]);
  return total;
}

float distance(struct Point point, float scale) { return scale * (float)hypot(point.x, point.y); }

void square_all(double* numbers, int count) {
  for (int i = 0; i < count; ++i) numbers[i] *= numbers[i];
}

double copied_sum(const double* numbers, int count) {
  double* copy = malloc((count + 1) * sizeof *copy);
  double total = 0;
  memcpy(copy, numbers, count * sizeof *copy);
  square_all(copy, count);
  for (int i = 0; i < count; ++i) total += copy[i];
  free(copy);
  return total;
}

/* The two statics share a name, and the plain calls see what the derivative has done to them. */
double logged(double x) {
  {
    static int count = 0;
    x *= ++count;
  }
  {
    static int count = 10;
    return x * ++count * ebb_constant(x);
  }
}

double through_rules(const double* numbers, double x) {
  double scratch[] = {numbers[0], numbers[1]};
  const double product = closed_dot(scratch, 2);
  scratch[0] = scratch[1] = closed_noise(x);
  return closed_cube(x) + (product * scratch[1]);
}

double through_blas(const double* numbers) { return cblas_ddot(2, numbers, 1, numbers, 1); }

#include "integrate.h"

static const int steps = 100;

double integrate(double (*slope)(double y, const void* context), const void* context, double y, double duration) {
  const double h = duration / steps;
  for (int step = 0; step < steps; ++step) {
    const double a = slope(y, context);
    const double b = slope(y + (h * a / 2), context);
    const double c = slope(y + (h * b / 2), context);
    const double d = slope(y + (h * c), context);
    y += h * (a + (2 * b) + (2 * c) + d) / 6;
  }
  return y;
}

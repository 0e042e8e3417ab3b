#include <cmath>

#include "materials.hpp"

#ifndef SLOPE
#define SLOPE 5
#endif

namespace {

double shape(double x) { return SLOPE * x; }

}  // namespace

double other_shape(double x) { return shape(x); }

void relax(std::vector<double>& state, double rate) {
  for (double& entry : state) entry -= rate * std::sin(entry);
}

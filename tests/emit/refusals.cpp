// What the text cannot express.
#include <cmath>
#include <ebb/ebb.hpp>
#include <vector>

double threads(const double* x, int n) {
  double sum = 0;
#pragma omp parallel for reduction(+ : sum)  // error: cannot write the derivative of a parallel region as C++
  for (int i = 0; i < n; ++i) sum += x[i] * x[i];
  return sum;
}

double checked(double x) {
  if (x < 0) throw 1;  // error: a call whose exception is caught
  return std::sqrt(x);
}

double catches(double x) {
  try {
    return checked(x);
  } catch (int) {
    return x;
  }
}

double remembers(double x) {
  static double last = 1;
  last *= x;  // error: a static variable
  return last;
}

double grows(std::vector<double>& x) {
  x.push_back(x[0] * x[0]);
  return x.back();
}

EBB_DIFFERENTIABLE double elsewhere(double x);
double calls(double x) { return elsewhere(x); }  // error: an exported derivative

void request(double factor) {
  ebb::gradient(threads);
  ebb::gradient(catches);
  ebb::gradient(remembers);
  ebb::gradient(calls);
  ebb::gradient(grows);                                      // error: reshapes an argument
  ebb::estimate_error(checked);                              // error: an error estimate
  ebb::gradient([factor](double x) { return factor * x; });  // error: the type of 'callable'
}
// also: pass a lambda's captures as arguments

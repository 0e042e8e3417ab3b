// Functions whose bodies Ebb cannot see.
#include <algorithm>
#include <ebb/ebb.hpp>
#include <vector>

double table_lookup(double key);
void smooth(double* values, int n);
void remember(double value);
double recall();
EBB_CONSTANT void reset(double* values);

double parameter;

double by_value(double x) {
  return x * table_lookup(x);  // error: the call to 'table_lookup(double)': its body is not in this file
}
// also: its argument depends on 'x'
// also: in the gradient of 'by_value' requested here
// also: mark its declaration EBB_DIFFERENTIABLE, give it a rule, or mark it EBB_CONSTANT

double by_pointer(double x) {
  std::vector<double> values(3, x);
  smooth(values.data(), 3);  // error: the call to 'smooth(double*, int)'
  return values[1];
}

double kept_for_later(double x) {
  remember(x);  // error: the call to 'remember(double)'
  return recall();
}

double through_global(double x) {
  parameter = x;
  return recall();  // error: the call to 'recall()'
}

double in_library(const double* x) {
  double values[3];
  std::transform(x, x + 3, values, table_lookup);  // error: the call to 'table_lookup(double)'
  return values[0];
}

double overwritten(double x) {
  reset(&x);  // error: may overwrite numbers that have derivatives
  return x;
}

// Ebb's table of partial derivatives has rows of these names.
extern "C" double scale(double a, double b);
extern "C" float powif(float a, int n);

double not_of_the_c_library(double x) {
  const double a = scale(x, 2);  // error: the call to 'scale'
  return a + powif(x, 2);        // error: the call to 'powif'
}

void request() {
  ebb::gradient(not_of_the_c_library);
  ebb::gradient(by_value);
  ebb::jvp(by_pointer);
  ebb::split(kept_for_later);
  ebb::gradient(through_global);
  ebb::gradient(in_library);
  ebb::gradient(overwritten);
  ebb::gradient(table_lookup);  // error: its body is not in this file
}

// Constructs that have no derivative yet.
#include <cstdarg>
#include <ebb/ebb.hpp>
#include <stdexcept>

double first_of(int count, ...) {  // NOLINT(modernize-avoid-variadic-functions)
  std::va_list values;
  va_start(values, count);
  const double first = va_arg(values, double);
  va_end(values);
  return first;
}

double variadic(double x) {
  return first_of(1, x);  // error: a variable number of arguments
}

double thrown(double x) {
  try {
    throw x * x;  // error: in a string, a stream or an exception // error: __cxa_throw
  } catch (const double value) {
    return value;
  }
}

double descend(double x, int n) {
  if (x > 9) throw std::range_error("too large");
  return n == 0 ? x : x * descend(x * x, n - 1);
}

double caught(double x, int n) {
  try {
    return descend(x, n);  // error: an exception from it can be caught here
  } catch (const std::range_error&) {
    return x;
  }
}

double square(double x) { return x * x; }

double slope(double x) {
  return ebb::differentiate(square)(x);  // error: cannot differentiate a derivative
}

void request() {
  ebb::gradient(variadic);
  ebb::gradient(thrown);
  ebb::gradient(caught);
  ebb::gradient(slope);
}

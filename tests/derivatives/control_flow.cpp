// Branches, loops, jumps, recursion and exceptions.
#include <stdexcept>

#include "../support/check.hpp"

namespace {

// The result is assigned in a loop's condition, and the loop is left by break.
double assignment_in_condition(const double* x, int n) {
  double result = 0;
  int i = 0;
  while ((result = x[i] * x[i + 1] + result) != 0) {
    if (++i == n / 2) break;
  }
  return result;
}

double loop_local_denominator(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    const double offset = 0.5 * i + x[i];
    sum += 1.0 / (offset * offset + x[0]);
  }
  return sum;
}

double runtime_radius(const double* x, int n) {
  const int radius = n / 5;
  double sum = 0;
  for (int i = radius; i < n - radius; ++i) {
    double window = 1;
    for (int j = -radius; j <= radius; ++j) {
      if (window > 1e9) return 0;
      window *= x[i + j];
    }
    sum += window;
  }
  return sum;
}

double fold(const double* x, int n) {
  if (n == 1) return x[0];
  return std::tanh(fold(x, n / 2)) * fold(x + n / 2, n - n / 2) + x[0];
}
double recursion(const double* x, int n) { return fold(x, n); }

// A by-value parameter is overwritten before it is returned.
double scale(double value, double factor) {
  value *= factor;
  value *= value;
  return value;
}
double overwritten_parameter(const double* x, int) { return scale(x[0], x[1]); }

double nested_exits(const double* x, int n) {
  double product = 1;
  for (int i = 0; i < n; ++i) {
    for (int j = 0; j < n; ++j) {
      if (j == i) continue;
      if (x[j] > 1.4) break;
      product = std::sin(product * x[j]) + x[i];
      if (i == 7 && x[j] > 1.2) return product * x[0];
      if (i == 9) goto done;
    }
    product *= x[i];
  }
done:
  return product;
}

double switches(const double* x, int n) {
  double y = x[0];
  for (int i = 0; i < n; ++i) {
    switch (static_cast<int>(x[i] * 7) % 5) {
      case 0:
        y *= x[i];
        [[fallthrough]];
      case 1:
      case 7:
        y += std::cos(y);
        break;
      case 2:
        continue;
      case 3:
        if (i > 9) return y;
        y = x[i] / y;
        break;
      default:
        y -= x[i] * x[1];
    }
    y *= 0.9;
  }
  return y;
}

double two_entry_loop(const double* x, int n) {
  double y = x[1];
  int i = 0;
  if (x[0] < 0.5) goto second;
first:
  y = y * x[i] + 1;
  if (++i == n) return y;
second:
  y = std::sin(y) * x[i];
  if (++i < n) goto first;
  return y;
}

double newton_until_converged(const double* x, int) {
  double root = 1;
  while (std::fabs((root * root * root) - x[2] - x[3]) > 1e-14)
    root -= ((root * root * root) - x[2] - x[3]) / (3 * root * root);
  return root;
}

double long_loop_of_unknown_length(const double* x, int n) {
  double y = x[0];
  for (unsigned state = 27, i = 0; state != 1 || i < 9000; ++i) {
    state = state % 2 ? (3 * state) + 1 : state / 2;
    y += 1e-4 * std::sin(y * x[i % n]);
  }
  return y;
}

double swapped_variables(const double* x, int n) {
  double a = x[0];
  double b = x[1];
  double c = 1;
  for (int i = n - 1; i >= 0; i -= 2) {
    const double old = a;
    a = b;
    b = c * x[i];
    c = old;
  }
  return a + (2 * b) + (3 * c);
}

double odd(const double* x, int n, double* trace);
double even(const double* x, int n, double* trace) {
  double local[2] = {x[0], *trace};
  if (n > 0) local[n % 2] *= odd(x + 1, n - 1, &local[1]);
  *trace += local[0];
  return std::tanh(local[0] * local[1]);
}
double odd(const double* x, int n, double* trace) {
  return n == 0 ? *trace : even(x + 1, n - 1, trace) + (x[0] * *trace);
}
double mutual_recursion(const double* x, int n) {
  double trace = x[3];
  const double y = even(x, n - 1, &trace);
  return y * trace;
}

double checked(double v) {
  if (v > 1.2) throw std::range_error("too large");
  return v * v;
}
double caught_exception(const double* x, int n) {
  double y = 0;
  for (int i = 0; i < n; ++i) {
    try {
      y += x[i];
      y = std::sin(y) * checked(x[i]);
    } catch (const std::range_error&) {
      y *= x[i];
    }
  }
  return y;
}

}  // namespace

int main() {
  CHECK_MODES(assignment_in_condition);
  CHECK_MODES(loop_local_denominator);
  CHECK_MODES(runtime_radius);
  CHECK_MODES(recursion);
  CHECK_MODES(overwritten_parameter);
  CHECK_MODES(nested_exits);
  CHECK_MODES(switches);
  CHECK_MODES(two_entry_loop);
  CHECK_MODES(newton_until_converged);
  CHECK_MODES(long_loop_of_unknown_length);
  CHECK_MODES(swapped_variables);
  CHECK_MODES(mutual_recursion);
  CHECK_MODES(caught_exception);
  return check::failures;
}

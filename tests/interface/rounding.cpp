// The estimate of rounding error, against sums worked out by hand.
#include <cfloat>

#include "../support/check.hpp"

namespace {

ebb::VariableError entry(const ebb::ErrorEstimate& estimate, const std::string& name) {
  const auto& all = estimate.variables;
  const auto found = std::find_if(all.begin(), all.end(), [&](const auto& variable) { return variable.name == name; });
  return found == all.end() ? ebb::VariableError() : *found;
}

double cancelling(double a, double b) {
  const double large = a + 1e8;
  const auto narrow = static_cast<float>(b * b);
  return (large - 1e8) * narrow * a;
}

double halves(const double* x, int n) {
  std::vector<double> kept(n);
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    kept[i] = x[i] / 2;
    sum += kept[i / 2];
  }
  return sum;
}

double power(double x, int n) {
  if (n == 0) return 1;
  const double product = x * power(x, n - 1);
  return product;
}

double through_memory(double x, double* work) {
  work[0] = x + 1e8;
  const double first = work[0] - 1e8;
  work[0] = x + 2e8;
  return first + (work[0] - 2e8);
}

double accumulated(double x, int n, double* total) {
  for (int i = 0; i < n; ++i) *total += x + 1e8;
  return *total - (n * 1e8);
}

double by_branch(double x) {
  const double large = x > 0 ? std::sin(x) + 1e8 : x;
  return large - 1e8;
}

}  // namespace

int main() {
  double da = 0;
  double db = 0;
  const ebb::ErrorEstimate first = ebb::estimate_error(cancelling)(2, 3, &da, &db);
  check::that(first.value == 36 && da == 36 && db == 24, "the value and the gradient");
  check::near(entry(first, "a").sensitivity, 72, "an input's sensitivity");
  check::near(entry(first, "large").sensitivity, 18 * (1e8 + 2), "that of a large intermediate");
  check::near(entry(first, "large").error / DBL_EPSILON, 18 * (1e8 + 2), "its error");
  check::near(entry(first, "narrow").error / FLT_EPSILON, 36, "the error of a float");
  check::near(entry(first, "(result)").sensitivity, 36, "that of the result");
  check::that(first.variables.front().name == "narrow" && first.variables.size() == 5, "five variables, in order");
  check::near(first.error / DBL_EPSILON, (36 * 0x1p29) + (18 * (1e8 + 2)) + 72 + 72 + 36, "the total");

  const double x[] = {2, -4, 6};
  double dx[3] = {};
  const ebb::ErrorEstimate second = ebb::estimate_error(halves, "x")(x, 3, dx, nullptr);
  check::near(entry(second, "kept").sensitivity, (2 * 1) + 2, "the entries of an array");
  check::near(entry(second, "sum").sensitivity, 1 + 2 + 0, "each value of a running sum");

  check::near(entry(ebb::estimate_error(power, "x")(2, 4, &da, nullptr), "product").sensitivity, 4 * 16, "a recursion");

  double work = 0;
  double d_work = 0;
  check::near(ebb::estimate_error(through_memory)(1, &work, &da, &d_work).error / DBL_EPSILON, 3e8,
              "numbers that are stored, read back and overwritten", 1e-6);
  work = 0;
  check::near(ebb::estimate_error(accumulated)(1, 4, &work, &da, nullptr, &d_work).error / DBL_EPSILON, 10e8,
              "each value of a sum in memory", 1e-6);
  check::near(entry(ebb::estimate_error(by_branch)(1, &da), "large").sensitivity, 1e8, "a choice of values", 1e-6);
  return check::failures;
}

// A derivative and the plain code around it have the same variables, and side effects happen once.
#include <cerrno>
#include <sstream>

#include "../support/check.hpp"

EBB_CONSTANT double looked_up(const double* x, double key);

namespace {

int calls = 0;
double factor = 2;
thread_local double last = 0;

int& counter() {
  static int count = 0;
  return count;
}

double with_effects(double x, std::ostream& log) {
  ++calls;
  ++counter();
  last = x;
  log << "x = " << x << '\n';
  return factor * last * x * looked_up(&x, x);
}

double guarded_log(double x) {
  errno = 0;
  const double y = std::log(x);
  return errno == 0 ? y : 3 * x;
}

}  // namespace

double looked_up(const double* x, double key) { return *x + key; }

int main() {
  std::ostringstream log;
  double dx = 0;
  factor = 5;
  ebb::gradient(with_effects)(3, log, &dx, nullptr);
  check::that(dx == 180 && calls == 1 && counter() == 1 && last == 3 && log.str() == "x = 3\n", "one call's effects");

  // These are numbered in a different order in the two modules.
  const auto first = [](double x) {
    static double total = 1;
    return x * (total += 1);
  };
  const auto second = [](double x) {
    static double total = 100;
    return x * (total += 1);
  };
  check::that(second(1) == 101 && first(1) == 2, "plain calls");
  check::that(ebb::differentiate(first)(1) == 3 && ebb::differentiate(second)(1) == 102 && second(1) == 103,
              "static variables of lambdas");
  check::that(ebb::differentiate(guarded_log)(-1) == ((math_errhandling & MATH_ERRNO) != 0 ? 3 : -1), "errno");
  return check::failures;
}

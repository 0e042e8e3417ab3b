// A derivative survives what its plain function does: a deep recursion, a large array on the stack, and traps.
// flags: -O2 -fno-math-errno
// flags: -O1 -fsanitize=address
#include <cfenv>
#include <csetjmp>
#include <csignal>
#include <ebb/ebb.hpp>
#include <ebb/tape.hpp>
#include <stdexcept>
#include <thread>

#include "../support/expect.hpp"

namespace {

double decay(double y, double x, int steps) { return steps > 0 ? decay((0.75 * y) + (0.25 * x * x), x, steps - 1) : y; }

double odd(double x, int steps);
double even(double x, int steps) {
  if (steps < 0) throw std::domain_error("at the bottom");
  return steps == 0 ? x * x : odd(-x, steps - 1);
}
double odd(double x, int steps) { return even(x * std::fabs(x) / x, steps - 1); }

void recursions() {
  constexpr int steps = 1000000;
  double dx = 0;
  const double one = 1;
  ebb::gradient(decay)(0, 3, steps, nullptr, &dx, nullptr);
  check::near(dx, 6, "the gradient of a deep recursion");
  check::near(ebb::jvp(decay)(0, 3, steps, nullptr, &one, nullptr).tangent, 6, "its tangent");
  dx = 0;
  ebb::split(even).primal(3, steps, &dx, nullptr).context.propagate(1);
  check::near(dx, 6, "the gradient of a mutual recursion");
  try {
    ebb::gradient(even)(3, steps + 1, &dx, nullptr);
    check::that(false, "the exception comes back from the deepest stack");
  } catch (const std::domain_error&) {
    check::near(dx, 6, "the adjoint after an exception");
  }
  const double x = 3;
  double curvature = 0;
  ebb::hessian([](const double* at) { return decay(0, *at, steps); }, 1)(&x, &curvature);
  check::near(curvature, 2, "the Hessian of a deep recursion");
}

double on_stack(double x, int n) {
  double sum = 0;
  for (int round = 0; round < 3; ++round) {
    double powers[n + round];
    for (int i = 0; i < n; ++i) powers[i] = i % 2 == 0 ? x * x : x;
    for (int i = 0; i < n; ++i) sum += powers[(i * 7) % n];
  }
  return sum / n;
}

void large_arrays() {
  const double one = 1;
  for (const int n : {2, 600000}) {
    check::near(ebb::jvp(on_stack)(2, n, &one, nullptr).tangent, 7.5, "the tangent through the array");
    double dx = 0;
    ebb::gradient(on_stack)(2, n, &dx, nullptr);
    check::near(dx, 7.5, "the gradient through the array", 1e-9);
  }
}

double power(double a, double b) { return std::pow(a, b); }
double guarded(double a, double b) { return (a > 0 ? std::sqrt(a) : 0) + std::hypot(a, a) + b; }
double inverse(double a, double b) { return b / std::sqrt(a); }
double ratio(double a, double b) { return a != 0 ? b / a : b; }

std::jmp_buf after_trap;

void traps() {
  constexpr int enabled = FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW;
  feenableexcept(enabled);
  const volatile double zero = 0;
  const double one = 1;
  double da = 0;
  double db = 0;
  ebb::gradient(power)(zero, 2.5, &da, &db);
  check::that(da == 0 && db == 0, "the slopes of a power are zero at zero");
  ebb::gradient(power)(zero - 2, 3, &da, nullptr);
  check::near(da, 12, "the slope of a negative number's power");
  check::near(ebb::jvp(guarded)(zero, 1, &one, &one).tangent, 1, "the tangent beside an unused root");
  da = 0;
  ebb::split(guarded).primal(zero, 1, &da, &db).context.propagate(1);
  check::that(da == 0 && db == 1, "the gradient beside an unused root is right");
  check::near(ebb::jvp(ratio)(zero, 1, &one, &one).tangent, 1, "the tangent beside an unused quotient");
  {
    ebb::Tape tape;
    ebb::Real a = zero;
    ebb::Real b = 2.5;
    tape.input(a);
    tape.input(b);
    ebb::Real y = pow(a, b) + hypot(a, a) + atan2(a, a) + b;
    tape.output(y);
    tape.adjoint(y) = 1;
    tape.reverse();
    check::that(tape.adjoint(a) == 0 && tape.adjoint(b) == 1, "the tape's slopes at zero are right");
  }
  check::that(fegetexcept() == enabled && std::fetestexcept(enabled) == 0, "the traps are as they were");

  std::signal(SIGFPE,
              [](int) { std::longjmp(after_trap, 1); });  // NOLINT(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
  if (setjmp(after_trap) != 0) return;                    // NOLINT(cert-err52-cpp, modernize-avoid-setjmp-longjmp)
  ebb::gradient(inverse)(zero, 1, &da, &db);
  check::that(false, "the function's own trap fires");
}

}  // namespace

int main() {
  recursions();
  std::thread(recursions).join();
  large_arrays();
  traps();
  return check::failures;
}

// The ways to reach a derivative in Clad's style other than `execute`, integers, and Clad's utilities.
#include <clad/Differentiator/Differentiator.h>
#include <clad/Differentiator/STLBuiltins.h>

#include <string>

#include "../support/expect.hpp"

// NOLINTBEGIN(readability-identifier-naming, misc-use-internal-linkage): Clad fixes these names
double cubic(double x, double y) { return x * x * x * y; }
double cubic_darg0(double x, double y);
double cubic_d2arg0(double x, double y);
void cubic_grad(double x, double y, double* dx, double* dy);
void cubic_grad_1(double x, double y, double* dy);
void cubic_hessian(double x, double y, double* entries);

struct Spring {
  virtual ~Spring() = default;
  [[nodiscard]] double energy(double x) const volatile { return stiffness * x * x / 2; }
  [[nodiscard]] virtual double force(double x) const { return -stiffness * x; }
  [[nodiscard]] virtual double force_darg0(double x) const;
  double stiffness = 4;
};

double later(double);

double replaced(double x, double y) { return x * y; }

std::string charged;

namespace clad {
double getErrorVal(double adjoint, double value, const char* name) {
  charged += name;
  return adjoint * value;
}
namespace custom_derivatives {
double replaced_darg0(double x, double y) { return 10 * x * x * y; }
void replaced_grad_1(double x, double /*y*/, double* dy) { *dy += 100 * x; }
}  // namespace custom_derivatives
}  // namespace clad
// NOLINTEND(readability-identifier-naming, misc-use-internal-linkage)

namespace {

int power(int base, int exponent) { return exponent == 0 ? 1 : base * power(base, exponent - 1); }

double mean(const double* x, int n) {
  double total = 0;
  for (int i = 0; i < n; ++i) total += x[i];
  return total / n;
}

double with_table(double x, int n) {
  const std::vector<int> table(3, n);
  return x * table.back();
}

int truncated(double x) { return static_cast<int>(3 * x); }
double stairs(double x, int n) { return (static_cast<int>(x) * x) + std::max(n, 2) + (n % 2); }
double scaled(double x) { return -3 * x; }
double squares(double* x, double scale) { return (x[0] *= x[0]) + (x[1] * scale); }

void by_name() {
  clad::differentiate<2>(cubic, "x");
  clad::gradient(cubic);
  clad::gradient(cubic, "y");
  clad::hessian(cubic);
  clad::differentiate(&Spring::force, "x");
  check::that(cubic_darg0(2, 5) == 60 && cubic_d2arg0(2, 5) == 60 && cubic_darg0(0, 0) == 0, "both orders by name");
  double dx = 0;
  double dy = 0;
  cubic_grad(2, 5, &dx, &dy);
  cubic_grad_1(2, 5, &dy);
  check::that(dx == 60 && dy == 16, "gradients by name add up");
  double entries[4] = {};
  cubic_hessian(2, 5, entries);
  check::that(entries[0] == 60 && entries[1] == 12 && entries[3] == 0, "a Hessian by name");
  check::that(Spring().force_darg0(1) == -4, "a virtual member by name");
  check::that(clad::differentiate(cubic_darg0, "y").execute(2, 5) == 12, "the derivative of a named derivative");
}

void by_pointer() {
  const clad::CladFunction<double (*)(double, double)> slope = clad::differentiate(cubic, "y");
  check::that(slope.getFunctionPtr()(2, 5) == 8, "a forward derivative's pointer");
  double dy = 0;
  clad::gradient(cubic, "y").getFunctionPtr()(2, 5, &dy, nullptr);
  check::that(dy == 8, "a gradient's pointer takes the named adjoints first");
  auto* chosen = &cubic;
  chosen = &replaced;
  check::that(clad::differentiate(chosen, "y").execute(2, 5) == 2,
              "a variable gives its names, and its present target");
  const volatile Spring spring;
  check::that(clad::differentiate(&Spring::energy, "x").execute(spring, 2) == 8, "a volatile member");
  check::that(clad::differentiate(later, "side").execute(3) == 6, "a name from a later definition");
}

void replacements() {
  check::that(clad::differentiate(replaced, "x").execute(2, 3) == 120, "a replaced slope");
  check::that(clad::differentiate<2>(replaced, "x").execute(2, 3) == 120, "its own slope");
  check::that(clad::differentiate(replaced, "y").execute(2, 3) == 2, "a slope that is not replaced");
  double dy = 0;
  clad::gradient(replaced, "y").execute(2, 3, &dy);
  check::that(dy == 200, "a replaced gradient");
  double entries[4] = {};
  clad::hessian(replaced).execute(2, 3, entries);
  check::that(entries[0] == 120 && entries[1] == 40 && entries[2] == 1, "a row from a replaced slope");
}

void integers() {
  check::that(clad::differentiate(power, "base").execute(5, 3) == 75, "a recursive function of integers");
  check::that(clad::differentiate(power, "base").execute(0, 1) == 1, "the same at zero");
  check::that(clad::differentiate<2>(power, "base").execute(5, 3) == 30, "its second derivative");
  check::that(clad::differentiate(truncated).execute(0.1) == 3, "an integer result follows its formula");
  const double x[] = {6, 10};
  double dx[] = {0, 0};
  int dn = 1;
  clad::gradient(mean).execute(x, 2, dx, &dn);
  check::that(dx[0] == 0.5 && dn == -3, "an integer's adjoint is added to");
  double slope = 0;
  clad::gradient(with_table).execute(2, 7, &slope, &dn);
  check::that(slope == 7 && dn == -3, "an integer that goes into memory keeps its adjoint");
  slope = dn = 0;
  clad::gradient(stairs).execute(2.5, 5, &slope, &dn);
  check::that(slope == 2 && dn == 2, "a truncation on the way to a real result is constant");
}

void utilities() {
  double dx = 0;
  double error = 1;
  clad::estimate_error(scaled).execute(2, &dx, error);
  check::that(error == -11 && charged.find('x') != std::string::npos, "the program's own model of error");

  double x[] = {3, 4};
  double slopes[] = {0, 0};
  double by_scale = 0;
  clad::tape<clad::array_ref<double>> all;
  clad::push(all, slopes, 2);
  clad::push(all, &by_scale);
  numerical_diff::central_difference(squares, all, false, x, 0.0);
  check::that(std::abs(slopes[0] - 6) + std::abs(slopes[1]) + std::abs(by_scale - 4) < 1e-9 && x[0] == 3,
              "differences");
  check::that(std::abs(numerical_diff::forward_central_difference(cubic, 2.0, 0, false, 2.0, 5.0) - 60) < 1e-9, "one");
  check::that(clad::pop(all).size() == 1 && clad::back(all).size() == 2, "a tape is a stack");

  const std::vector<std::vector<double>> ragged{{1, 2}, {}, {3}};
  check::that(clad::zero_like(ragged) == std::vector<std::vector<double>>{{0, 0}, {}, {0}}, "zeros of the same shape");
  const auto pushed = clad::custom_derivatives::std::pow_pushforward(2.0, 3, 1.0, 0);
  dx = 0;
  clad::custom_derivatives::sin_pullback(0.0, 2.0, &dx);
  check::that(pushed.value == 8 && pushed.pushforward == 12 && dx == 2, "built-in custom derivatives");
}

}  // namespace

int main() {
  by_name();
  by_pointer();
  replacements();
  integers();
  utilities();
  return check::failures;
}

double later(double side) { return side * side; }

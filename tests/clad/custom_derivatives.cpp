// Each custom derivative differs from that of its function's body, so a test fails if it is not used.
#include <clad/Differentiator/Differentiator.h>

#include <vector>

#include "../support/expect.hpp"

namespace maths {

template <class T>
T rounded(T x, int /*digits*/) {
  return std::floor(x);
}

double dot(const double* a, const double* b, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += a[i] * b[i];
  return sum;
}

}  // namespace maths

double product(double a, double b) { return a * b; }
void twice(double& x) { x *= 2; }

struct Scale {
  double factor;
  double operator()(double x) const { return factor * x; }
};

int forward_sweeps = 0;

namespace clad::custom_derivatives {

namespace maths {

template <class T>
ValueAndPushforward<T, T> rounded_pushforward(T x, int digits, T dx, int /*d_digits*/) {
  return {::maths::rounded(x, digits), x * dx};
}

void dot_pullback(const double* a, const double* b, int n, double seed, double* da, double* db, int* dn) {
  for (int i = 0; i < n; ++i) {
    da[i] += 10 * seed * b[i];
    db[i] += 10 * seed * a[i];
  }
  *dn += 0;
}

ValueAndPushforward<double, double> dot_pushforward(const double* a, const double* b, int n, const double* da,
                                                    const double* db, int /*dn*/) {
  return {::maths::dot(a, b, n), 10 * (::maths::dot(da, b, n) + ::maths::dot(a, db, n))};
}

}  // namespace maths

void product_pullback(double a, double b, double seed, double* da, double* db) {
  *da += 10 * seed * b;
  *db += 10 * seed * a;
}

void twice_reverse_forw(double& x, double& /*dx*/) {
  ++forward_sweeps;
  twice(x);
}
void twice_pullback(const double& x, double* dx) { *dx *= x; }

namespace class_functions {

void operator_call_pullback(const Scale* scale, double x, double seed, Scale* d_scale, double* dx) {
  d_scale->factor += 10 * seed * x;
  *dx += 10 * seed * scale->factor;
}

}  // namespace class_functions
}  // namespace clad::custom_derivatives

namespace {

double uses_rounded(double x) { return maths::rounded(x, 0) * x; }
double uses_product(double a, double b) { return product(a, b); }

double uses_dot(const double* a, double x) {
  const double local[] = {x, 2 * x};
  const std::vector<double> heap = {x, x};
  return maths::dot(a, local, 2) + maths::dot(a, heap.data(), 2);
}

double uses_twice(double x) {
  twice(x);
  twice(x);
  return x;
}

double uses_scale(double factor, double x) {
  Scale scale{factor};
  const double y = scale(x);
  scale.factor = 0;
  return y + scale.factor;
}

}  // namespace

int main() {
  check::near(clad::differentiate(uses_rounded).execute(2.5), 8.25, "a pushforward");
  double dx = 0;
  clad::gradient(uses_rounded).execute(2.5, &dx);
  check::near(dx, 8.25, "a pushforward in reverse mode");
  double curvature = 0;
  clad::hessian(uses_rounded).execute(2.5, &curvature);
  check::near(curvature, 7.5, "a pushforward's own derivative");

  dx = 0;
  clad::gradient(uses_product, "b").execute(2, 3, &dx);
  check::near(dx, 20, "a pullback, one of whose adjoints is not wanted");
  check::near(clad::differentiate(uses_product, "b").execute(2, 3), 2, "forward mode, which has no use for a pullback");

  const double a[] = {1, 2};
  double da[2] = {};
  dx = 0;
  clad::gradient(uses_dot).execute(a, 3, da, &dx);
  check::that(da[0] == 60 && da[1] == 90 && dx == 80, "a pullback reads arrays that outlive their scope for it");
  clad::gradient(uses_dot, "x").execute(a, 3, &dx);
  check::near(dx, 160, "an array whose adjoint is not wanted");
  check::near(clad::differentiate(uses_dot, "x").execute(a, 3), 80, "an array with no tangent");

  dx = 0;
  clad::gradient(uses_twice).execute(3, &dx);
  check::that(dx == 18 && forward_sweeps == 2, "a pullback sees its arguments as they were before the call");

  double d_factor = 0;
  dx = 0;
  clad::gradient(uses_scale).execute(2, 3, &d_factor, &dx);
  check::that(d_factor == 30 && dx == 20, "a member's pullback sees the object as it was");
  return check::failures;
}

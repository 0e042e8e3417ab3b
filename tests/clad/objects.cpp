// Members, function objects and lambdas, and Clad's mark for what has no derivative.
#include <clad/Differentiator/Differentiator.h>

#include "../support/expect.hpp"

struct Foreign {
  double weight;
  [[nodiscard]] double times(double x) const { return weight * x; }
};
CLAD_NONDIFFERENTIABLE_TYPE(Foreign);

namespace {

struct Spring {
  double stiffness;
  [[nodiscard]] double operator()(double x, double rest) const { return stiffness * (x - rest) * (x - rest); }
};

void function_objects() {
  Spring spring{2};
  auto slope = clad::differentiate(spring, "x");
  spring.stiffness = 3;
  check::near(slope.execute(5, 1), 24, "the object is not copied");
  check::near(slope.execute(Spring{1}, 5, 1), 8, "an object of the call's own");
  slope.clearObject();
  check::throws([&] { slope.execute(5, 1); }, "no object");
  slope.setObject(&spring);
  check::near(slope(5, 1), 24, "a saved object");
  check::near(clad::differentiate(&spring, "stiffness").execute(5, 1), 16, "a field of the object");

  const auto gradient = clad::gradient(&Spring::operator(), "rest");
  Spring d_spring{};
  double d_rest = 0;
  gradient.execute(spring, 5, 1, &d_spring, &d_rest);
  check::that(d_spring.stiffness == 16 && d_rest == -24, "the object's adjoint comes first");
  gradient.execute(spring, 5, 1, &d_rest);
  gradient.execute(spring, 5, 1, nullptr, &d_rest);
  gradient.execute(spring, 5, 1, nullptr, nullptr, &d_rest);
  check::that(d_spring.stiffness == 16 && d_rest == -96, "it may be left out");

  double entries[4] = {};
  clad::hessian(spring).execute(5, 1, entries);
  check::that(entries[0] == 6 && entries[1] == -6 && entries[3] == 6, "a function object's Hessian");
}

void lambdas() {
  double factor = 2;
  const auto gradient = clad::gradient([&factor, two = 2.0](double a, double b) { return factor * a * b * two; });
  factor = 5;
  double da = 0;
  double db = 0;
  gradient.execute(2, 3, &da, &db);
  gradient.execute(2, 3, nullptr, &db);
  check::that(da == 30 && db == 40, "a temporary lambda is kept");
}

CLAD_NONDIFFERENTIABLE double scaling(double x) { return x * x; }

struct Point {
  double x;
  CLAD_NONDIFFERENTIABLE double weight;
};

template <class T>
T first_entry(CLAD_NONDIFFERENTIABLE const T* table) {
  return table[0];
}

double marked(double a, const Point& point) {
  CLAD_NONDIFFERENTIABLE double frozen = a * a;
  frozen += a;
  const Foreign foreign{a};
  const auto captured = [&] { return frozen; };
  return (a * (scaling(a) + frozen + captured() + foreign.times(a) + foreign.weight + first_entry(&a))) +
         (point.x * point.weight);
}

void marks() {
  double da = 0;
  Point d_point{};
  clad::gradient(marked).execute(2, Point{3, 5}, &da, &d_point);
  check::near(da, 4 + 6 + 6 + 4 + 2 + 2, "each marked factor is constant");
  check::that(d_point.x == 5 && d_point.weight == 0, "a marked field has no adjoint");
  check::near(clad::differentiate(marked, "a").execute(2, Point{3, 5}), da, "forward mode");
}

}  // namespace

int main() {
  function_objects();
  lambdas();
  marks();
  return check::failures;
}

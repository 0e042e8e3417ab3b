// Custom derivatives of what cannot have a rule itself. Each differs from the true derivative, to show that it is used.
#include <clad/Differentiator/Differentiator.h>

#include <memory>

#include "../support/expect.hpp"

struct Point {
  Point(double first, double second) : x(first), y(second) {}
  explicit Point(double both) : x(both), y(both) {}

  Point& operator*=(double factor) {
    x *= factor;
    y *= factor;
    return *this;
  }

  double& at(int i) { return i == 0 ? x : y; }

  double x;
  double y;
};

struct Segment {
  explicit Segment(double length) : end(length, 0) {}
  Point end;
};

void note(double* /*x*/) {}  // NOLINT(misc-use-internal-linkage, readability-non-const-parameter)

// NOLINTBEGIN(misc-use-internal-linkage, readability-non-const-parameter)
namespace clad::custom_derivatives {

ValueAndPushforward<double, double> tan_pushforward(double x, double dx) { return {std::tan(x), 7 * dx}; }

void note_reverse_forw(double* x, double* /*dx*/, pullback_state<tape<double>>& state) { push(state.data, *x); }
void note_pullback(double* /*x*/, double* dx, pullback_state<tape<double>>& state) { *dx += pop(state.data); }

namespace class_functions {

ValueAndPushforward<Point, Point> constructor_pushforward(ConstructorPushforwardTag<Point>, double x, double y,
                                                          double dx, double dy) {
  return {Point(x, y), Point(2 * dx, 3 * dy)};
}

void constructor_pullback(double /*x*/, double /*y*/, Point* adjoint, double* dx, double* dy) {
  *dx += 2 * adjoint->x;
  *dy += 3 * adjoint->y;
}

void operator_star_equal_pullback(Point* /*point*/, double /*factor*/, Point* adjoint, double* d_factor) {
  *d_factor += 100 * adjoint->x;
}

void at_pullback(Point* /*point*/, int /*i*/, Point* adjoint, int* /*di*/) { adjoint->y *= 5; }

}  // namespace class_functions
}  // namespace clad::custom_derivatives
// NOLINTEND(misc-use-internal-linkage, readability-non-const-parameter)

namespace {

double local(double a) {
  const Point point(a, a);
  return point.x + point.y;
}
double on_heap(double a) { return std::make_unique<Point>(a, 1.0)->x; }
double member(double a) { return Segment(a).end.x; }
double other_constructor(double a) { return Point(a).x; }
double built_in(double a) { return std::tan(a); }

double modified(double a) {
  Point point(1);
  return (point *= a).x;
}

double accessed(double a) {
  Point point(a);
  return point.at(1);
}

double noted(double a) {
  double first = a;
  double second = 10 * a;
  note(&first);
  note(&second);
  return first + second;
}

template <class Gradient>
double slope_of(const Gradient& gradient, double a) {
  double slope = 0;
  gradient.execute(a, &slope);
  return slope;
}

}  // namespace

int main() {
  check::that(clad::differentiate(local).execute(0) == 5 && slope_of(clad::gradient(local), 0) == 5, "a constructor");
  check::that(clad::differentiate(on_heap).execute(1) == 2 && slope_of(clad::gradient(on_heap), 1) == 2, "under new");
  check::that(slope_of(clad::gradient(member), 1) == 2, "in a member's initialiser");
  check::that(slope_of(clad::gradient(other_constructor), 1) == 1, "another constructor keeps its body");
  check::that(clad::differentiate(built_in).execute(1) == 7 && slope_of(clad::gradient(built_in), 0) == 7,
              "a built-in");
  check::that(slope_of(clad::gradient(modified), 2) == 100, "a member that returns its object");
  check::that(clad::differentiate(modified).execute(2) == 1, "forward mode takes its body");
  check::that(slope_of(clad::gradient(accessed), 2) == 5, "an accessor");
  check::that(slope_of(clad::gradient(noted), 2) == 11 + 2 + 200, "each call has its own state");
  check::that(local(2) == 4 && modified(3) == 3 && accessed(4) == 4, "the plain functions are unchanged");
  return check::failures;
}

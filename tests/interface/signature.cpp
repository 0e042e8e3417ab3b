// One signature for every subset of arguments and every kind of callable.
#include <functional>
#include <type_traits>
#include <vector>

#include "../support/check.hpp"

namespace {

double scaled(double a, double b) {
  a *= b;
  return a * b;
}

float overloaded(float x) { return x * x; }
double overloaded(double x) { return x * x * x; }
double with_default(double x, double factor = 2) noexcept { return factor * x; }
double unnamed_in_declaration(double, double);
// NOLINTNEXTLINE(readability-identifier-naming): names need not be ASCII
double größe(double länge, double breite) { return länge * breite; }
// NOLINTNEXTLINE(bugprone-return-const-ref-from-parameter): as std::max does
const double& larger(const double& a, const double& b) { return a > b ? a : b; }
double moved(std::vector<double>&& v) { return v[0] * v[1]; }
double table(const double* const* rows, int n) { return rows[0][n] * rows[1][0]; }

struct Spring {
  double stiffness;
  int turns;

  [[nodiscard]] double energy(double x) const { return stiffness * x * x * turns; }
  void stiffen(double factor) { stiffness *= factor; }
  static double rest(double x) { return 2 * x; }
  double operator()(double x) const { return stiffness * x; }
};

template <class T>
T in_template(T x) {
  T slope = 0;
  ebb::gradient([](T v) { return v * v; }, "v")(x, &slope);
  return slope;
}

template <class T>
struct Holder {
  ebb::Gradient<double(double, double)> member = ebb::gradient(scaled, "b");
};

const auto at_file_scope = ebb::gradient(scaled, "a");

template <class T>
const auto for_each_type = ebb::differentiate<1, T (*)(T)>(overloaded);

void subsets() {
  auto all = ebb::gradient(scaled);
  auto only_a = ebb::gradient(scaled, "a");
  auto only_b = ebb::gradient(scaled, ebb::wrt<1>);
  static_assert(std::is_same_v<decltype(all), decltype(only_a)>);
  static_assert(std::is_same_v<decltype(all), decltype(only_b)>);
  double da = 0;
  double db = 0;
  check::that(all(2, 3, &da, &db) == 18 && da == 9 && db == 12, "both adjoints");
  only_b(2, 3, &da, &db);
  check::that(da == 9 && db == 24, "an unnamed adjoint is untouched, and a named one accumulates");
  at_file_scope(2, 3, &da, nullptr);
  ebb::gradient(scaled, " b ,\ta\r\n")(2, 3, nullptr, &db);
  all(2, 3, nullptr, nullptr);
  check::that(da == 18 && db == 36, "null adjoints");

  using Pointer = double (*)(double, double, double*, double*);
  const Pointer a = only_a;
  const Pointer b = only_b;
  b(2, 3, nullptr, &db);
  check::that(db == 48 && a != b && a != static_cast<Pointer>(all), "each subset is a function of its own");
  Holder<int>().member(2, 3, nullptr, &db);
  check::that(db == 60, "a request in a default member initialiser");
}

void functions() {
  double a = 0;
  double b = 0;
  float single = 0;
  ebb::gradient<double(double)>(overloaded)(2, &a);
  ebb::gradient<float(float)>(overloaded, "x")(2, &single);
  check::that(a == 12 && single == 4, "overloads");
  ebb::gradient(&with_default, "factor")(5, 2, nullptr, &b);
  ebb::gradient(unnamed_in_declaration, "first")(5, 2, &a, &b);
  ebb::gradient(größe, "breite")(4, 2, &a, &b);
  check::that(a == 14 && b == 9, "names");
  check::that(ebb::gradient(larger)(1, 2, &a, &b) == 2 && a == 14 && b == 10, "a returned reference");
  check::that(in_template(3.0) == 6 && in_template(4.0F) == 8 && in_template(5.0L) == 10, "requests in a template");

  check::that(for_each_type<float>(3) == 6 && for_each_type<double>(3) == 27, "requests in a variable template");

  std::vector<double> dv(2);
  ebb::gradient(moved)({3, 4}, &dv);
  check::that(dv == std::vector<double>{4, 3}, "an rvalue reference");
  const double first[] = {1, 2};
  const double* rows[] = {first, &first[1]};
  double d_first[2] = {};
  double* d_rows[] = {d_first, nullptr};
  ebb::gradient(table)(rows, 1, d_rows,
                       reinterpret_cast<int*>(alignof(int)));  // NOLINT(performance-no-int-to-ptr): never touched
  check::that(d_first[1] == 2, "pointers to pointers");
}

void objects() {
  Spring spring{3, 2};
  Spring adjoint = ebb::zeros_like(spring);
  double dx = 0;
  ebb::gradient (&Spring::energy)(spring, 2, &adjoint, &dx);
  ebb::gradient(&Spring::energy, "this")(spring, 2, &adjoint, &dx);
  check::that(adjoint.stiffness == 16 && adjoint.turns == 2 && dx == 24, "a member function");
  ebb::gradient(&Spring::stiffen, "factor")(spring, 2, &adjoint, &dx);
  check::that(spring.stiffness == 6 && adjoint.stiffness == 32 && dx == 72, "a written object counts as named");
  ebb::gradient(Spring::rest)(1, &dx);
  ebb::gradient(spring, "x")(1, &dx);
  ebb::gradient<double(double)>([](auto v) { return 4 * v; }, "v")(1, &dx);
  check::that(dx == 84, "a static member, a function object and a generic lambda");

  auto counting = ebb::gradient([calls = 0.0](double v) mutable { return ++calls * v; });
  auto copy = counting;
  check::that(counting(1, nullptr) == 1 && counting(1, nullptr) == 2 && copy(1, nullptr) == 1,
              "derivatives own their callable");
  std::vector<double> workspace(1);
  const ebb::Gradient<double(double)> held = ebb::gradient([&](double v) {
    workspace[0] = v * v;
    return workspace.front() * v;
  });
  dx = 0;
  held(2, &dx);
  check::that(dx == 12 && workspace[0] == 4, "a captured workspace");
}

void forward() {
  const double one = 1;
  const auto [y, dy] = ebb::jvp(scaled)(2, 3, nullptr, &one);
  check::that(y == 18 && dy == 12 && ebb::jvp(scaled, "a")(2, 3, &one, &one).tangent == 9, "jvp");
  check::that(ebb::differentiate(scaled, "a")(2, 3) == 9 && ebb::differentiate<1>(scaled, ebb::wrt<1>)(2, 3) == 12,
              "differentiate");
  check::that(ebb::differentiate(&Spring::energy, "x")({3, 2}, 2) == 24, "differentiate a member function");
}

double unnamed_in_declaration(double first, double second) { return first * second; }

}  // namespace

int main() {
  subsets();
  functions();
  objects();
  forward();
  return check::failures;
}

// Clad's four requests on plain functions, and every way to name an input.
#include <clad/Differentiator/Differentiator.h>

#include <string>

#include "../support/expect.hpp"

namespace {

template <class Numbers>
void expect_entries(const Numbers& got, std::initializer_list<double> expected, int line = __builtin_LINE()) {
  std::size_t i = 0;
  for (const double each : expected) check::near(got[i++], each, "an entry", 1e-12, line);
}

double model(double a, double b, double c) { return a * a * a * b + c * b; }

double chain(double scale, const double* p, int n) {
  double sum = 0;
  for (int i = 0; i + 1 < n; ++i) sum += p[i] * p[i] * p[i + 1];
  return scale * sum;
}

struct Base {
  float charge;
};
struct Particle : Base {
  double position[2];
};
double potential(const Particle& particle) { return particle.charge * particle.position[1] * particle.position[1]; }

double square_in_place(double* x) {
  x[0] *= x[0];
  return x[0] * x[1];
}

void forward() {
  auto by_name = clad::differentiate(model, " b ");
  check::near(by_name.execute(2, 3, 5), 13, "by name");
  by_name = clad::differentiate(&model, 0);
  check::near(by_name(2, 3, 5), 36, "by index");
  check::near(clad::differentiate<clad::order::third>(model, "a").execute(2, 3, 5), 18, "third order");

  static constexpr double p[] = {1, 2, 3, 4};
  check::near(clad::differentiate(chain, "p[1]").execute(2, p, 4), 26, "an entry");
  check::near(clad::differentiate(chain, "p[2]").execute(2, p, 4), 56, "the next, with no seed left over");
  check::throws([] { clad::differentiate(chain, "p[1]").execute(2, nullptr, 0); }, "is null");

  const Particle particle{{2}, {7, 3}};
  check::near(clad::differentiate(potential, "particle.position[1]").execute(particle), 12, "an entry of a field");
  check::near(clad::differentiate(potential, "particle.charge").execute(particle), 9, "a field of a base");

  for (int repeat = 0; repeat < 2; ++repeat) {
    double x[] = {3, 5};
    check::near(clad::differentiate(square_in_place, "x[0]").execute(x), 30, "an array that is written");
    check::near(x[0], 9, "the array afterwards");
  }
}

void gradients() {
  double d[3] = {};
  clad::gradient(model).execute(2, 3, 5, &d[0], &d[1], &d[2]);
  expect_entries(d, {36, 13, 3});
  const auto subset = clad::gradient<clad::opts::disable_tbr>(model, "2, a");
  subset.execute(2, 3, 5, &d[0], &d[2]);
  expect_entries(d, {72, 13, 6});
  subset.execute(2, 3, 5, nullptr, &d[1], &d[2]);
  expect_entries(d, {72, 13, 9});
  check::throws([&] { subset.execute(2, 3, 5, &d[0]); }, "wrong number of adjoints");
  float narrow = 0;
  check::throws([&] { subset.execute(2, 3, 5, &d[0], &narrow); }, "wrong type");
  check::that(
      std::string(subset.getCode()).find("ebb.gradient._anonymous_namespace___model.wrt.a.c") != std::string::npos,
      subset.getCode());

  const double p[] = {1, 2, 3};
  clad::array<double> dp(3);
  clad::gradient(chain, "p").execute(2, p, 3, dp);
  expect_entries(dp, {8, 26, 8});

  // It overwrites, and stops at the end of the reference.
  double d_scale = 100;
  const auto vector = clad::differentiate<clad::opts::vector_mode>(chain, "p, scale");
  vector.execute(1, p, 3, &d_scale, clad::array_ref<double>(dp).slice(0, 2));
  expect_entries(dp, {4, 13, 8});
  check::near(d_scale, 14, "vector mode");
  check::throws([&] { vector.execute(1, p, 3, &d_scale, dp.ptr()); }, "clad::array_ref");
}

int calls = 0;
double counting(double x, double y) { return x * y * ++calls; }

void hessians() {
  const double p[] = {1, 2, 3};
  double entries[9] = {};
  clad::hessian(chain, "p[1:2], scale").execute(2, p, 3, entries);
  expect_entries(entries, {0, 13, 4, 13, 12, 8, 4, 8, 0});
  clad::hessian<clad::opts::diagonal_only>(chain, "p[0:2]").execute(2, p, 3, entries);
  expect_entries(entries, {8, 12, 0, 13});

  double x[] = {3, 5};
  double in_place[4] = {};
  clad::hessian(square_in_place, "x[0:1]").execute(x, in_place);
  expect_entries(in_place, {10, 6, 6, 0});
  expect_entries(x, {9, 5});
  check::throws([&] { clad::hessian(counting).execute(1, 2, in_place); }, "two different values");
}

// NOLINTNEXTLINE(readability-identifier-naming): Clad's prefix for an output
void residual(double a, const double* p, double* _clad_out_y, double& total) {
  _clad_out_y[0] += a * p[0];
  _clad_out_y[1] = p[0] * p[1];
  total = 2 * _clad_out_y[0];
}

void jacobians() {
  const double p[] = {3, 5};
  double y[] = {1, 0};
  double total = 0;
  clad::matrix<double> dp(2, 4);
  clad::matrix<double> dy(2, 1);
  clad::array<double> d_total;
  const auto jacobian = clad::jacobian(residual);
  jacobian.execute(2, p, y, total, &dp, &dy, &d_total);
  check::that(dy.cols() == 4 && d_total.size() == 4, "there is a column for a, p[0], p[1] and total");
  expect_entries(dp[1], {0, 0, 1, 0});
  expect_entries(dy[0], {3, 2, 0, 0});
  expect_entries(dy[1], {0, 5, 3, 0});
  expect_entries(d_total, {6, 4, 0, 0});
  check::near(total, 14, "the function ran once");
  check::throws([&] { jacobian.execute(2, p, y, total, nullptr, &dy, &d_total); }, "rows of its matrix");
}

double doubled_product(double a, double b) {
  const double product = a * b;
  return 2 * product;
}

void errors() {
  double da = 0;
  double db = 0;
  double total = 0;
  clad::estimate_error(doubled_product).execute(2, 3, &da, &db, total);
  check::that(da == 6 && db == 4, "the gradient");
  check::near(total / FLT_EPSILON, 4 * 12, "two inputs, one variable and the result, as floats");
}

void containers() {
  clad::array<double> a = {1, 2, 3};
  const clad::array<double> b = (2 * a) - clad::one_hot_vector<int>(3, 1);
  expect_entries(b / 2 + (-a), {0, -0.5, 0});
  clad::matrix<double> m = 2 * clad::identity_matrix<double>(2, 3, 1);
  m[0] += a;
  expect_entries(m[0], {1, 4, 3});
  m[1] = m[0];
  check::near((m + m)(1, 1), 8, "a row that was assigned");
  check::throws([&] { a += clad::zero_vector<double>(2); }, "differ in length");
  check::throws([&] { m(2, 0) = 1; }, "outside the matrix");
}

}  // namespace

int main() {
  forward();
  gradients();
  hessians();
  jacobians();
  errors();
  containers();
  return check::failures;
}

// Split mode: what a context holds, and when it can be propagated.
#include <stdexcept>
#include <thread>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

float compound(float z, int a) {
  for (int i = 1; i < a; i++) z = z * a;
  return z;
}

// The factors are overwritten, so each must be stored.
double drained(double z, short* factors, int n) {
  for (int i = 0; i < n; ++i) {
    z = z * factors[i];
    factors[i] = 0;
  }
  return z;
}

double drained_until_zero(double z, short* factors) {
  for (; *factors != 0; ++factors) z *= std::exchange(*factors, 0);
  return z;
}

double linear(const double* x, int n) {
  double sum = 0;
  for (int i = 1; i < n; ++i) sum = (0.5 * sum) + (i * x[i]) - x[i - 1];
  return sum;
}

struct Polar {
  float radius;
  int sector;
  double angle;
};
Polar to_polar(double x, double y) { return {static_cast<float>(std::hypot(x, y)), 1, std::atan2(y, x)}; }
Vector moments(double x) { return {x, x * x, 1}; }

struct Solver {
  Vector u;
  Vector next;

  void step(double rate) {
    next.clear();
    for (std::size_t i = 0; i < u.size(); ++i) next.push_back(u[i] + (rate * std::sin(u[(i + 1) % u.size()])));
    u.swap(next);
  }
};

double after_three_steps(const double* x, int) {
  Solver solver{{x + 1, x + 5}, {}};
  for (int i = 0; i < 3; ++i) solver.step(x[0]);
  return solver.u[2];
}

double fails_late(double x, int n) {
  const Vector v(n, x);
  double y = 1;
  for (const double entry : v) y = std::sin(y * entry);
  if (x < 0) throw std::domain_error("negative");
  return y;
}

void stored_types() {
  float dz = 0;
  check::that(ebb::gradient(compound)(1.5F, 4, &dz, nullptr) == 96 && dz == 64, "a float scaled by an int");
  check::that(ebb::split(compound).primal(0, 100000, &dz, nullptr).context.bytes() < 200,
              "an invariant factor is stored once");

  constexpr int n = 100000;
  std::vector<short> factors(n + 1, 1);
  factors[7] = -3;
  double slope = 0;
  auto [product, context] = ebb::split(drained, "z").primal(2, factors.data(), n, &slope, nullptr, nullptr);
  context.propagate(1);
  check::that(product == -6 && slope == -3, "stored factors");
  check::that(context.bytes() >= sizeof(short) * n && context.bytes() < (sizeof(short) * n) + 200,
              "two bytes a factor");
  std::fill(factors.begin(), factors.end(), 1);
  factors[n] = 0;
  check::that(ebb::split(drained_until_zero, "z").primal(2, factors.data(), &slope, nullptr).context.bytes() < 2.2 * n,
              "two bytes a factor, however many");

  const Vector x(n, 1);
  Vector dx(n);
  const auto bytes_for = [&](int count) {
    return ebb::split(linear).primal(x.data(), count, dx.data(), nullptr).context.bytes();
  };
  check::that(bytes_for(n) == bytes_for(10), "a linear loop stores nothing for an iteration");
}

void results() {
  double dx = 0;
  double dy = 0;
  auto [polar, context] = ebb::split(to_polar).primal(3, 4, &dx, &dy);
  context.propagate({5, 0, 25});
  check::near(dx, 3 - 4, "a struct's seed", 1e-6);
  check::near(dy, 4 + 3, "a struct's seed", 1e-6);
  const auto [values, tangents] = ebb::jvp(moments)(3, &dy);
  check::that(polar.radius == 5 && values == Vector{3, 9, 1} && tangents == Vector{dy, 6 * dy, 0},
              "a vector's tangent");

  dx = 0;
  ebb::Context<Vector> kept = ebb::split(moments).primal(3, &dx).context;
  std::thread([&] { kept.propagate({1, 10, 100}); }).join();
  check::that(dx == 61, "a vector's seed, after the vector died and on another thread");
  check::throws([&] { kept.propagate({1}); }, "different sizes");
  check::throws([] { ebb::Context<double>().propagate(1); }, "empty");
}

void chained_steps() {
  Solver solver{{check::point.begin() + 1, check::point.begin() + 5}, {}};
  Solver adjoint = ebb::zeros_like(solver);
  double d_rate = 0;
  std::vector<ebb::Context<void>> steps(3);
  for (auto& step : steps) step = ebb::split(&Solver::step).primal(solver, check::point[0], &adjoint, &d_rate);
  adjoint.u[2] = 1;
  for (auto step = steps.rbegin(); step != steps.rend(); ++step) step->propagate();
  check::near(d_rate, check::slope(after_three_steps, 0, 1e-4), "the rate", 1e-8);
  for (int i = 0; i < 4; ++i)
    check::near(adjoint.u[i], check::slope(after_three_steps, i + 1, 1e-4), "the state", 1e-8);
  check::that(adjoint.next.empty(), "the entry shape is restored");
}

void escaping_exception() {
  double dx = 0;
  try {
    ebb::gradient(fails_late)(-1, 1000, &dx, nullptr);
    check::that(false, "the exception passes through");
  } catch (const std::domain_error&) {
    ebb::gradient(fails_late)(0, 1, &dx, nullptr);
    check::that(dx == 1, "the next call is right");
  }
}

}  // namespace

int main() {
  stored_types();
  results();
  chained_steps();
  escaping_exception();
  return check::failures;
}

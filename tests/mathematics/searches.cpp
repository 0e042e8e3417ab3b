// Searches that end at an equal number, which are errors only at that point, and adaptive integrations from rest.
// flags: -O1
#include <array>
#include <boost/math/interpolators/barycentric_rational.hpp>
#include <boost/numeric/odeint/integrate/integrate_adaptive.hpp>
#include <boost/numeric/odeint/stepper/generation.hpp>
#include <map>
#include <unordered_map>

#include "points.hpp"

namespace {

namespace odeint = boost::numeric::odeint;

double by_boost(const double* x) {
  const double nodes[] = {0, 1, 2, 3, 4};
  const double heights[] = {0, 3, x[1], 9, 12};
  return boost::math::barycentric_rational<double>(nodes, heights, 5)(x[0]);
}

double by_own_formula(const double* x) {
  double above = 0;
  double below = 0;
  for (int i = 0; i <= static_cast<int>(x[1]); ++i) {
    const double gap = x[0] - std::cos(i);
    if (gap == 0) return i * i;
    const double term = (i % 2 == 0 ? 1 : -1) / gap;
    above += term * i * i;
    below += term;
  }
  return above / below;
}

template <class Map>
double remembered(const double* x) {
  Map known;
  double sum = 0;
  for (int i = 0; i < 3; ++i) {
    if (known.count(x[i]) == 0) known[x[i]] = std::exp(x[i]);
    sum += known[x[i]];
  }
  return sum;
}

double from_table(const double* x) {
  const std::map<double, double> slopes{{0, 1}, {1, 3}, {2, 4}};
  return (slopes.upper_bound(x[0] + 0.5)->second * x[0]) + slopes.find(ebb::constant(std::round(x[0])))->second;
}

using State = std::array<double, 2>;

auto motion(double drive) {
  return [drive](const State& s, State& rate, double t) { rate = {s[1], (drive * std::cos(2 * t)) - s[0]}; };
}

double adaptive(const double* x) {
  State state{0, 0};
  odeint::integrate_adaptive(odeint::make_controlled<odeint::runge_kutta_dopri5<State>>(1e-12, 1e-12), motion(x[0]),
                             state, 0.0, 5.0, 0.01);
  return state[0];
}

/// The first entry moves slowly, while the second is at rest under a fast drive of no strength.
double partly_at_rest(const double* x) {
  std::vector<double> state{1, 0};
  const auto drift = [x](const std::vector<double>& s, std::vector<double>& rate, double t) {
    rate[0] = -0.1 * s[0];
    rate[1] = x[0] * std::cos(40 * t) * s[0];
  };
  odeint::integrate_adaptive(
      odeint::make_controlled<odeint::runge_kutta_cash_karp54<std::vector<double>>>(1e-14, 1e-14), drift, state, 0.0,
      x[1], 1.0);
  return state[0] + state[1];
}

double with_dense_output(const double* x) {
  State state{0, 0};
  odeint::integrate_adaptive(odeint::make_dense_output<odeint::runge_kutta_dopri5<State>>(1e-12, 1e-12), motion(x[0]),
                             state, 0.0, 5.0, 0.01);
  return state[0];
}

}  // namespace

int main() {
  using Tree = std::map<double, double>;
  using Hashed = std::unordered_map<double, double>;
  CHECK_ERROR(by_boost, "at a node", {2, 6});
  CHECK_SLOPES(by_boost, {2.5, 7});
  CHECK_ERROR(by_own_formula, "at a node", {1, 3.5});
  CHECK_SLOPES(by_own_formula, {0.2, 3.5});
  CHECK_ERROR(remembered<Tree>, "equal to an active number", {1, 1, 2});
  CHECK_ERROR(remembered<Hashed>, "equal to an active number", {1, 1, 2});
  CHECK_SLOPES(remembered<Tree>, {1, 1.5, 2});
  CHECK_SLOPES(from_table, {1});
  CHECK_SLOPES(adaptive, {0}, {0.5});
  CHECK_SLOPES(partly_at_rest, {0, 5});
  CHECK_ERROR(with_dense_output, "at rest", {0});
  return check::failures;
}

// Boost.Odeint.
#include <array>
#include <boost/numeric/odeint.hpp>
#include <vector>

#include "../support/check.hpp"

namespace odeint = boost::numeric::odeint;

struct Predation {
  const double* rates;
  template <class State>
  void operator()(const State& u, State& slope, double t) const {
    slope[0] = (rates[0] * u[0]) - (rates[1] * u[0] * u[1]) + (rates[4] * std::sin(t));
    slope[1] = (rates[2] * u[0] * u[1]) - (rates[3] * u[1]);
  }
};

double fixed_steps(const double* x, int) {
  using State = std::array<double, 2>;
  State u{x[5], x[6]};
  double seen = 0;
  odeint::integrate_const(odeint::runge_kutta4<State>(), Predation{x}, u, 0.0, 2.05, 0.1,
                          [&](const State& now, double t) { seen += t * now[0]; });
  return seen + u[1];
}

double adaptive_steps(const double* x, int) {
  using State = std::vector<double>;
  State u{x[5], x[6]};
  odeint::integrate_adaptive(odeint::make_dense_output(1e-12, 1e-12, odeint::runge_kutta_dopri5<State>()), Predation{x},
                             u, 0.0, x[7], 0.01);
  odeint::integrate_adaptive(odeint::make_controlled(1e-12, 1e-12, odeint::runge_kutta_cash_karp54<State>()),
                             Predation{x}, u, 0.0, x[8], 0.01);
  return u[0] * u[1];
}

int main() {
  CHECK_MODES(fixed_steps);
  CHECK_MODES(adaptive_steps);
  return check::failures;
}

// Times each of the tapes of <codi.hpp> on Roe's flux for the Euler equations, summed over the edges of a mesh. Each
// figure is the cost of recording, and then of the reverse sweep, in plain calls.
#include <algorithm>
#include <array>
#include <chrono>
#include <codi.hpp>
#include <cstdio>
#include <vector>

namespace {

constexpr int fields = 5;
constexpr int points = 10000;
constexpr double gas = 1.4;

template <class Real>
using State = std::array<Real, fields>;

template <class Real>
struct Primitive {
  explicit Primitive(const State<Real>& state) : density(state[0]) {
    Real speed = 0;
    for (int d = 0; d < 3; ++d) {
      velocity[d] = state[d + 1] / density;
      speed += velocity[d] * velocity[d];
    }
    pressure = (gas - 1) * (state[4] - (0.5 * density * speed));
    enthalpy = (state[4] + pressure) / density;
  }

  void add_half_flux(const std::array<double, 3>& normal, State<Real>& flux) const {
    Real across = 0;
    for (int d = 0; d < 3; ++d) across += velocity[d] * normal[d];
    flux[0] += 0.5 * density * across;
    for (int d = 0; d < 3; ++d) flux[d + 1] += 0.5 * ((density * velocity[d] * across) + (pressure * normal[d]));
    flux[4] += 0.5 * density * enthalpy * across;
  }

  Real density;
  std::array<Real, 3> velocity;
  Real pressure;
  Real enthalpy;
};

template <class Real>
void roe_flux(const State<Real>& a, const State<Real>& b, const std::array<double, 3>& normal, State<Real>& flux) {
  using std::fabs, std::sqrt;
  const Primitive<Real> left(a);
  const Primitive<Real> right(b);
  left.add_half_flux(normal, flux);
  right.add_half_flux(normal, flux);

  const Real ratio = sqrt(right.density / left.density);
  const Real density = ratio * left.density;
  const Real enthalpy = ((ratio * right.enthalpy) + left.enthalpy) / (ratio + 1);
  std::array<Real, 3> velocity;
  Real speed = 0;
  Real across = 0;
  Real jump_across = 0;
  for (int d = 0; d < 3; ++d) {
    velocity[d] = ((ratio * right.velocity[d]) + left.velocity[d]) / (ratio + 1);
    speed += velocity[d] * velocity[d];
    across += velocity[d] * normal[d];
    jump_across += (right.velocity[d] - left.velocity[d]) * normal[d];
  }
  const Real sound = sqrt((gas - 1) * (enthalpy - (0.5 * speed)));
  const Real jump = right.pressure - left.pressure;

  for (const double sign : {-1.0, 1.0}) {  // The two acoustic waves.
    const Real wave =
        0.25 * fabs(across + (sign * sound)) * (jump + (sign * density * sound * jump_across)) / (sound * sound);
    flux[0] -= wave;
    for (int d = 0; d < 3; ++d) flux[d + 1] -= wave * (velocity[d] + (sign * sound * normal[d]));
    flux[4] -= wave * (enthalpy + (sign * sound * across));
  }
  const Real drift = 0.5 * fabs(across);
  const Real entropy = drift * (right.density - left.density - (jump / (sound * sound)));
  flux[0] -= entropy;
  flux[4] -= 0.5 * entropy * speed;
  for (int d = 0; d < 3; ++d) {
    const Real shear = drift * density * (right.velocity[d] - left.velocity[d] - (jump_across * normal[d]));
    flux[d + 1] -= (entropy * velocity[d]) + shear;
    flux[4] -= shear * velocity[d];
  }
}

/// Returns the squared norm of the residual.
template <bool Preaccumulates, class Real>
[[gnu::noinline]] Real residual(const std::vector<State<Real>>& states) {
  std::vector<State<Real>> sums(points);
  codi::PreaccumulationHelper<Real> helper;
  for (int i = 0; i < points; ++i)
    for (const int offset : {1, 23, 457}) {
      const int j = (i + offset) % points;
      const double angle = 1e-3 * offset;
      State<Real> flux{};
      if constexpr (Preaccumulates) {
        helper.start();
        for (int k = 0; k < fields; ++k) helper.addInput(states[i][k], states[j][k]);
      }
      roe_flux(states[i], states[j], {0.6, 0.8 - angle, angle}, flux);
      if constexpr (Preaccumulates) helper.finish(false, flux[0], flux[1], flux[2], flux[3], flux[4]);
      for (int k = 0; k < fields; ++k) {
        sums[i][k] += flux[k];
        sums[j][k] -= flux[k];
      }
    }
  Real total = 0;
  for (const State<Real>& sum : sums)
    for (const Real& entry : sum) total += entry * entry;
  return total;
}

template <class Real>
std::vector<State<Real>> initial_states() {
  std::vector<State<Real>> states;
  states.reserve(points);
  for (int i = 0; i < points; ++i) states.push_back({1 + (0.2 * std::sin(i)), 0.3 * std::cos(i), 0.1, 0.2, 3.0});
  return states;
}

template <class Work>
void keep_best(double& best, const Work& work) {
  const auto start = std::chrono::steady_clock::now();
  work();
  best = std::min(best, std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count());
}

template <class Real, bool Preaccumulates = false>
void time(const char* name) {
  constexpr int rounds = 15;
  const auto plain_states = initial_states<double>();
  auto& tape = Real::getTape();
  double plain = HUGE_VAL;
  double recording = HUGE_VAL;
  double sweep = HUGE_VAL;
  double slope = 0;
  for (int round = 0; round < rounds; ++round) {
    keep_best(plain, [&] { [[maybe_unused]] const volatile double value = residual<false>(plain_states); });
    auto states = initial_states<Real>();
    Real total;
    keep_best(recording, [&] {
      tape.reset();
      tape.setActive();
      for (State<Real>& state : states)
        for (Real& entry : state) tape.registerInput(entry);
      total = residual<Preaccumulates>(states);
      tape.registerOutput(total);
      tape.setPassive();
    });
    keep_best(sweep, [&] {
      total.setGradient(1);
      tape.evaluate();
    });
    slope = states[7][0].getGradient();
  }
  std::printf("%-34s %5.1f + %4.1f = %5.1f  (%.1f ms; slope %.10g)\n", name, recording / plain, sweep / plain,
              (recording + sweep) / plain, 1e3 * (recording + sweep), slope);
}

}  // namespace

int main() {
  time<codi::RealReverse>("RealReverse");
  time<codi::RealReverseIndex>("RealReverseIndex");
  time<codi::RealReversePrimal>("RealReversePrimal");
  time<codi::RealReversePrimalIndex>("RealReversePrimalIndex");
  time<codi::RealReverse, true>("RealReverse, preaccumulated");
  time<codi::RealReverseIndex, true>("RealReverseIndex, preaccumulated");
}

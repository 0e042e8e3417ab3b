// Derivatives of the library in materials.hpp. The argument is the slope of the `damping` that is linked.
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <ebb/ebb.hpp>
#include <thread>

#include "materials.hpp"

namespace {

int failures = 0;

void expect(double got, double wanted, int line = __builtin_LINE()) {
  if (std::abs(got - wanted) <= 1e-12 * std::abs(wanted)) return;
  std::printf("line %d: got %.17g, wanted %.17g\n", line, got, wanted);
  ++failures;
}

template <class F>
void expect_slope(F f, double x, double wanted, int line = __builtin_LINE()) {
  double slope = 0;
  ebb::gradient(f)(x, &slope);
  expect(slope, wanted, line);
  expect(ebb::differentiate(f)(x), wanted, line);
}

void test_state() {
  set_scale(7);
  expect_slope([](double x) { return scaled(x); }, 2, 7);
  expect(calls(), 2);
  expect_slope([](double x) { return set_scale(x), scaled(x); }, 4, 8);
  expect(scaled(1), 4);
  set_offset(10);
  expect_slope([](double x) { return shifted(x); }, 2, 14);
  expect_slope([](double x) { return temperature = x, both_shapes(2); }, 6, 4);
  expect_slope([](double x) { return both_shapes(x); }, 0, 5);
  expect_slope([](double x) { return both_shapes(x); }, 1, 17);
  set_rate(9);
  const auto rate = [](double x) { return rated(x); };
  expect_slope(rate, 2, 9);
  std::thread([&] { expect_slope(rate, 2, 1); }).join();
}

void test_indirect_calls() {
  const std::unique_ptr<Material> rubber = make_rubber();
  expect_slope([&](double x) { return rubber->energy(x); }, 2, 12);
  expect_slope([](double x) { return make_rubber()->energy(x); }, 3, 27);
  const Law law = hardening();
  expect_slope([=](double x) { return law(x); }, 2, 32);
  expect_slope([=](double x) { return hardening() == law ? x : 0; }, 2, 1);
}

double log_or_square(double x) {
  try {
    return checked_log(x);
  } catch (const std::domain_error&) {
    return x * x;
  }
}

double simulate(double rate) {
  std::vector<double> state(500, 1);
  for (int step = 0; step < 2000; ++step) relax(state, rate);
  return state[0];
}

/// The whole tape would take 8 MB at least.
void test_checkpoints() {
  ebb::memory_limit(1 << 20);
  double slope = 0;
  ebb::gradient(simulate)(1e-3, &slope);
  expect(slope, ebb::differentiate(simulate)(1e-3));
}

}  // namespace

int main(int /*count*/, char** words) {
  test_state();
  test_indirect_calls();
  expect_slope([](double x) { return damping(x); }, 1, std::strtod(words[1], nullptr));
  expect_slope([](double x) { return log_or_square(x); }, 4, 0.25);
  expect_slope([](double x) { return log_or_square(x); }, -3, -6);
  expect(ebb::differentiate<2>(checked_log)(2), -0.25);
  test_checkpoints();
  return failures;
}

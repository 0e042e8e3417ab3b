// Short cuts at exact values in the user's own code, and exact tests that are meant.
// flags: -O0
// flags: -O3 -march=native -fno-strict-aliasing
#include <cmath>
#include <complex>
#include <limits>

#include "points.hpp"

// A weak function stands for one in another file.
[[gnu::weak]] double penalty() { return 3; }

namespace {

double skipped_terms(const double* x) {
  double sum = 1;
  for (int i = 0; i < 3; ++i)
    if (x[i] != 0) sum += x[i] * std::exp(x[(i + 1) % 3]);
  return sum * sum;
}

double weighted_logarithm(const double* x) { return x[0] == 0 ? 0 : x[0] * std::log(x[1]); }

double unit_power(const double* x) { return x[0] == 1 ? x[1] : std::pow(x[1], x[0]); }

int length = 4;

double early_product(const double* x) {
  double product = 1;
  for (int i = 0; i < length && product != 0; ++i) product *= x[i];
  return product;
}

double product_with_return(const double* x) {
  double product = 1;
  for (int i = 0; i < length; ++i) {
    product *= x[i];
    if (product == 0) return 0;
  }
  return product;
}

double skipped_columns(const double* x) {
  std::vector<double> y(length, 1);
  for (int j = 0; j < length; ++j) {
    if (x[j] == 0) continue;
    for (int i = 0; i < length; ++i) y[i] += x[j] * std::sin(i + (2 * j) + x[0]);
  }
  return y[0] * y[length - 1];
}

double substitution(const double* x) {
  std::vector<double> b(x, x + length);
  for (int j = 0; j < length; ++j)
    if (b[j] != 0) {
      b[j] /= 2 + j + x[0];
      for (int i = j + 1; i < length; ++i) b[i] -= b[j] * (i - (0.3 * j));
    }
  return b[length - 1];
}

double other_store(const double* x) {
  std::vector<double> y(length);
  for (int i = 0; i < length; ++i)
    if (x[i] == 0) {
      y[i] = x[0];
    } else {
      y[i] = x[0] + (x[i] * std::cos(x[0] + i));
    }
  return y[1] * y[2];
}

double with_other_reason(const double* x) {
  double sum = 0;
  for (int i = 0; i < length; ++i) {
    if (x[i] == 0 || i == length - 2) continue;
    sum += x[i] * std::exp(0.1 * i);
  }
  return sum;
}

double complex_zero(const double* x) {
  const std::complex<double> z(x[0], x[1]);
  return z == 0.0 ? 0 : (z.real() * std::sin(x[2])) + (z.imag() * std::cos(x[2]));
}

double with_temporary(const double* x) {
  if (x[0] == 0) return x[1];
  const std::vector<double> terms(length, x[1] * x[1]);
  return x[1] + (x[0] * terms[length - 1]);
}

double equal_inputs(const double* x) { return x[0] == x[1] ? x[0] : (x[0] * x[2]) + (x[1] * (1 - x[2])); }

double cached(const double* x) {
  static double key = NAN;
  static double value = 0;
  if (x[0] != key) {
    key = x[0];
    value = std::pow(x[0], 1.4);
  }
  return value * x[1];
}

const double* previous = nullptr;

double absent_array(const double* x) {
  double sum = x[1];
  if (x[0] != 0)
    for (int i = 0; i < length; ++i) sum += x[0] * previous[i];
  return sum;
}

double entropy(const double* x) { return x[0] == 0 ? 0 : -x[0] * std::log(x[0]); }

double infinite_factor(const double* x) {
  double y[2] = {x[1], x[1]};
  const double factors[] = {1, std::numeric_limits<double>::infinity()};
  if (x[0] != 0)
    for (int i = 0; i < length - 2; ++i) y[i] += x[0] * factors[i];
  return y[0] + y[1];
}

double mode_flag(const double* x) { return x[0] == 0 ? std::sin(x[1]) : 2 * x[1]; }

double mean_of_present(const double* x) {
  double sum = 0;
  int count = 0;
  for (int i = 0; i < length; ++i)
    if (x[i] != 0) {
      sum += x[i];
      ++count;
    }
  return sum / count;
}

double guarded_direction(const double* x) {
  const double distance = std::sqrt((x[0] * x[0]) + (x[1] * x[1]));
  return distance == 0 ? 0 : x[0] / distance;
}

double guarded_root(const double* x) { return x[0] == 0 ? 0 : std::sqrt(x[0]); }

double all_but_the_largest(const double* x) {
  double largest = x[0];
  for (int i = 1; i < length; ++i) largest = x[i] > largest ? x[i] : largest;
  double sum = 0;
  for (int i = 0; i < length; ++i) sum += x[i] == largest ? 1 : std::exp(x[i] - largest);
  return largest + std::log(sum);
}

double marked_as_meant(const double* x) { return ebb::constant(x[0]) == 0 ? x[1] : x[1] + (x[0] * penalty()); }

double opaque_arm(const double* x) { return x[0] == 0 ? x[1] : x[1] + (x[0] * penalty()); }

double givens_rotation(const double* x) {
  double c = 1;
  double s = 0;
  if (x[1] == 0) return c;
  if (std::fabs(x[1]) > std::fabs(x[0])) {
    s = 1 / std::sqrt(1 + std::pow(x[0] / x[1], 2));
    c = -s * x[0] / x[1];
  } else {
    c = 1 / std::sqrt(1 + std::pow(x[1] / x[0], 2));
    s = -c * x[1] / x[0];
  }
  return c - (3 * s);
}

double three_ways(const double* x) {
  if (x[0] > 0) return std::tanh(x[0]);
  return x[0] < 0 ? -std::tanh(-x[0]) : 0;
}

/// Equal times need no work, and the arms may fail or loop, so the tie keeps the branch taken.
double caught_up(const double* x) {
  std::vector<double> places(length, x[2]);
  if (x[0] < x[1]) {
    places[0] += x[1] - x[0];
  } else if (x[1] < x[0]) {
    if (x[1] >= 1) std::abort();
    for (double& place : places) place += (x[0] - x[1]) / (1 - x[1]);
  }
  return places[1];
}

/// The general arm may fail, so its slope comes from its series.
double with_assertion(const double* x) {
  if (x[0] == 0) return x[1];
  if (x[1] >= 1) std::abort();
  return x[1] + (x[0] / (1 - x[1]));
}

double odd_beside_zero(const double* x) {
  if (x[0] == 0) return 0;
  return (x[0] < 0 ? -1 : 1) * std::tanh(std::fabs(x[0]));
}

/// Each arm has a loop of its own, as in BLAS.
double scaled_or_cleared(const double* x) {
  std::vector<double> y(length, x[1]);
  if (x[0] == 0) {
    for (int i = 0; i < length; ++i) y[i] = 0;
  } else {
    for (int i = 0; i < length; ++i) y[i] *= x[0];
  }
  return y[1] * y[length - 1] + y[0];
}

/// The short arm reads after it has written.
double copied_or_moved(const double* x) {
  std::vector<double> from(x, x + length);
  std::vector<double> to(length);
  if (x[0] == 0) {
    to[0] = from[length - 1];
    to[1] = from[length - 2];
  } else {
    to[0] = from[length - 1] + (x[0] * from[1]);
    to[1] = from[length - 2] - (x[0] * from[1]);
  }
  return to[length - 4] * to[length - 3];
}

double table_at_node(const double* x) {
  static const std::vector<double> table = {1, 3, 4};
  const int cell = static_cast<int>(x[0]);
  const double fraction = x[0] - cell;
  if (fraction == 0) return table[cell];
  return table[cell] + (fraction * (table[cell + 1] - table[cell]));
}

template <class Gradient>
void expect_gradient(Gradient gradient, check::Point x, double value, const check::Point& expected,
                     int line = __builtin_LINE()) {
  check::Point found(x.size());
  check::near(gradient(x.data(), found.data()), value, "the value", 1e-14, line);
  for (std::size_t i = 0; i < x.size(); ++i) check::near(found[i], expected[i], "an entry", 1e-14, line);
}

double either_zero(const double* x) {
  double y[] = {x[2], 1, 2};
  const auto count = static_cast<int>(x[2]);
  double sum = 0;
  if (x[0] != 0 && x[1] != 0) sum += x[0] * x[1];
  if (x[0] != 0 && x[1] != 0)
    for (int i = 0; i < count; ++i) y[i] += x[0] * x[1] * y[2];
  return sum + y[0] + y[1];
}

double complex_pivot(const double* x) {
  using Complex = std::complex<double>;
  Complex z(x[0], x[1]);
  Complex y[] = {1, 2};
  const auto count = static_cast<int>(x[2]);
  if (z != Complex(0)) {
    z /= Complex(2, x[2]);
    for (int i = 0; i < count; ++i) y[i] -= z * Complex(1, 3);
  }
  return (y[0] * y[1]).real();
}

/// The optimiser keeps the entry in a register as well as in memory.
double in_time_loop(const double* x) {
  std::vector<double> y(x, x + 3);
  const auto steps = static_cast<int>(x[2]);
  double sum = y[1];
  for (int step = 0; step < steps; ++step) {
    if (x[0] != 0) y[1] += x[0] * std::sin(y[1]);
    sum += y[1];
  }
  return sum + y[steps - 1];
}

/// The arm uses a value that was loaded before another store.
double after_other_store(const double* x) {
  std::vector<double> y(x, x + 3);
  const double u = x[0] + y[1];
  y[2] = std::sin(y[2]);
  if (u != 0) y[1] += u * std::cos(x[2]);
  return y[static_cast<int>(x[2])] * y[2];
}

}  // namespace

int main() {
  CHECK_ALL(skipped_terms, {0, 0, 0}, {2, 0, 1}, {0.3, 0.2, 1});
  CHECK_ALL(weighted_logarithm, {0, 7}, {0.5, 2});
  CHECK_ALL(unit_power, {1, 3}, {1.5, 2});
  CHECK_ALL(early_product, {2, 0, 3, 4}, {0, 0, 1, 2}, {1, 2, 3, 4});
  CHECK_ALL(product_with_return, {2, 0, 3, 4}, {0, 0, 1, 2}, {1, 2, 3, 4});
  CHECK_ALL(skipped_columns, {0, 0, 0, 0}, {1, 0, 2, 0});
  CHECK_ALL(substitution, {0, 0, 0, 0}, {0, 0, 1, 0}, {1, 2, 3, 4});
  CHECK_SLOPES(other_store, {1, 0, 0, 2}, {1, 2, 0, 0});
  CHECK_SLOPES(with_other_reason, {0, 0, 0, 0}, {1, 0, 2, 0});
  CHECK_SLOPES(complex_zero, {0, 0, 1}, {0, 1, 1});
  CHECK_SLOPES(with_temporary, {0, 2}, {1, 2});
  CHECK_SLOPES(equal_inputs, {2, 2, 0.25}, {1, 2, 0.25});
  CHECK_SLOPES(givens_rotation, {2, 0}, {1, 3});
  CHECK_SLOPES(three_ways, {0}, {-1});
  CHECK_SLOPES(with_assertion, {0, 0.5}, {1, 0.5});
  expect_gradient(ebb::gradient(caught_up), {0, 0, 2}, 2, {0, 0, 1});
  CHECK_SLOPES(odd_beside_zero, {0}, {-1});
  CHECK_SLOPES(cached, {2, 3}, {2, 3}, {2, 1});

  // The short cut keeps its value, and where the general arm has none, its derivative too.
  expect_gradient(ebb::gradient(absent_array), {0, 2}, 2, {0, 1});
  expect_gradient(ebb::gradient(entropy), {0}, 0, {0});
  check::near(ebb::gradient(infinite_factor)(check::Point{0, 2}.data(), nullptr), 4, "the value beside infinity");

  // These tests are meant.
  expect_gradient(ebb::gradient(mode_flag), {0, 0}, 0, {0, 1});
  expect_gradient(ebb::gradient(mean_of_present), {0, 1, 0, 3}, 2, {0, 0.5, 0, 0.5});
  expect_gradient(ebb::gradient(guarded_direction), {0, 0}, 0, {0, 0});
  expect_gradient(ebb::gradient(guarded_root), {0}, 0, {0});
  expect_gradient(ebb::gradient(marked_as_meant), {0, 2}, 2, {0, 1});
  CHECK_ALL(all_but_the_largest, {1, 1, 1, 1}, {1, 3, 2, 3}, {1, 4, 2, 3});

  CHECK_ERROR(opaque_arm, "skips work", {0, 2});
  CHECK_ERROR(table_at_node, "skips work", {2});
  CHECK_ERROR(scaled_or_cleared, "skips work", {0, 2});
  CHECK_SLOPES(scaled_or_cleared, {1, 2});
  CHECK_SLOPES(copied_or_moved, {0, 1, 2, 4}, {1, 1, 2, 4});
  CHECK_SLOPES(opaque_arm, {1, 2});
  CHECK_SLOPES(table_at_node, {0.5});
  CHECK_ALL(either_zero, {0, 2, 2.5}, {2, 0, 2.5}, {0, 0, 2.5});
  CHECK_ALL(complex_pivot, {0, 0, 2.5}, {0, 1, 2.5});
  CHECK_ALL(in_time_loop, {0, 1, 2.5});
  CHECK_ALL(after_other_store, {1, -1, 1.5}, {1, 2, 1.5});
  return check::failures;
}

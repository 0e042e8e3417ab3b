// Formulas that are 0 / 0 at a point, behind a guard that gives only their value there.
// flags: -O0
// flags: -O3 -march=native
#include <algorithm>
#include <array>
#include <cmath>
#include <cstring>

#include "points.hpp"

namespace {

int count = 2;
double tolerance = 1e-12;

double relative_growth(const double* x) { return x[0] == 0 ? 1 : std::expm1(x[0]) / x[0]; }

double growth_in_band(const double* x) { return std::fabs(x[0]) < tolerance ? 1 : std::expm1(x[0]) / x[0]; }

double annuity(const double* x) {
  if (x[0] < 1e-10 && x[0] > -1e-10) return x[1];
  return (1 - std::exp(-x[0] * x[1])) / x[0];
}

double logarithmic_mean(const double* x) {
  if (std::fabs(x[0] - x[1]) < 1e-9 * x[0]) return x[0];
  return (x[0] - x[1]) / (std::log(x[0]) - std::log(x[1]));
}

double box_cox(const double* x) { return std::fabs(x[0]) < 1e-10 ? std::log(x[1]) : (std::pow(x[1], x[0]) - 1) / x[0]; }

double saturation(const double* x) { return x[0] == 0 ? x[1] : std::tanh(x[1] * std::expm1(x[0])) / std::tan(x[0]); }

double gating_rate(const double* x) {
  const double shifted = x[0] + 40;
  return std::fabs(shifted / 10) < 1e-6 ? 1 : 0.1 * shifted / (1 - std::exp(-shifted / 10));
}

double geometric_sum(const double* x) { return x[0] == 1 ? count : (1 - std::pow(x[0], count)) / (1 - x[0]); }

double extreme_value(const double* x) { return x[0] == 0 ? std::exp(-x[1]) : std::pow(1 + (x[0] * x[1]), -1 / x[0]); }

/// Only one piece of the kernel lies at the centre.
double spline_force(const double* x) {
  const double r = std::sqrt((x[0] * x[0]) + (x[1] * x[1]));
  if (r < 1e-12) return 0;
  const double q = r / x[2];
  return (q < 1 ? (-3 * q) + std::pow(q, 4) : -2 * std::exp(1 - q)) * x[0] / r;
}

double sinc(const double* x) { return std::fabs(x[0]) < 1e-8 ? 1 : std::sin(x[0]) / x[0]; }

double dropped_terms(const double* x) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    if (std::fabs(x[i]) > 1e-14) sum += x[i] * std::exp(x[2]);
  return sum;
}

using Vector = std::array<double, 3>;

double dot(const double* a, const double* b) {
  double sum = 0;
  for (int k = 0; k < 3; ++k) sum += a[k] * b[k];
  return sum;
}

void turn(const Vector& axis, double angle, const double* p, double* out) {
  const double along = dot(axis.data(), p) * (1 - std::cos(angle));
  for (int k = 0; k < 3; ++k) {
    const double across = (axis[(k + 1) % 3] * p[(k + 2) % 3]) - (axis[(k + 2) % 3] * p[(k + 1) % 3]);
    out[k] = (p[k] * std::cos(angle)) + (across * std::sin(angle)) + (axis[k] * along);
  }
}

double rotated_points(const double* w) {
  std::vector<double> from(3 * count, w[3]);
  std::vector<double> to(from.size());
  from[1] = 4;
  for (std::size_t i = 0; i < from.size(); i += 3) {
    const double angle = std::sqrt(dot(w, w));
    if (angle == 0) {
      std::memcpy(&to[i], &from[i], sizeof(Vector));
    } else {
      turn({w[0] / angle, w[1] / angle, w[2] / angle}, angle, &from[i], &to[i]);
    }
  }
  return to[0] + (5 * to[1] * to[2]);
}

/// The guard is in the axis, which has no limit, and only the rotation has one.
double about_any_axis(const double* w) {
  const double square = dot(w, w);
  const double angle = std::sqrt(square);
  const Vector axis = square > 0 ? Vector{w[0] / angle, w[1] / angle, w[2] / angle} : Vector{1, 0, 0};
  const Vector p{1, 2, 3};
  Vector out{};
  turn(axis, angle, p.data(), out.data());
  return out[0] + (5 * out[1]) - out[2];
}

double with_floor(const double* v) {
  const double speed = std::hypot(v[0], v[1]);
  return std::tanh(speed) * v[0] / std::max(speed, 1e-12);
}

/// A particle meets itself in this loop, and two particles may coincide.
double kernel_forces(const double* x) {
  std::vector<double> force(2 * count);
  for (int i = 0; i < 2 * count; i += 2)
    for (int j = 0; j < 2 * count; j += 2) {
      const double dx = x[i] - x[j];
      const double dy = x[i + 1] - x[j + 1];
      const double square = (dx * dx) + (dy * dy);
      if (square <= 0) continue;
      const double r = std::sqrt(square);
      if (r >= 2) continue;
      const double slope = -2 * r * std::exp(-square);
      force[i] += slope * dx / r;
      force[j] -= 0.3 * slope * dx / r;
      force[i + 1] += slope * dy / r;
    }
  return force[0] + (2 * force[3]);
}

/// The length of this vector is not known to the compiler, so the arms cannot be compared.
double of_any_length(const double* w) {
  double square = 0;
  for (int k = 0; k < count; ++k) square += w[k] * w[k];
  const double angle = std::sqrt(square);
  if (angle < 1e-12) return 0;
  return std::sin(angle) * (w[0] / angle);
}

double without_series(const double* x) { return x[0] == 0 ? 1 : std::asinh(std::expm1(x[0])) / x[0]; }

/// The general arm iterates, so only its values beside the point show its slope.
double lambert(const double* x) {
  if (x[0] == 0) return 0;
  double w = 0.1;
  for (int step = 0; step < 10 * count; ++step) w -= (w - (x[0] * std::exp(-w))) / (1 + w);
  return w;
}

int complaints = 0;

struct Estimate {
  double value;
  double error;
};

/// It is written as libraries of special functions are, and complains on one side of the point.
[[gnu::noinline]] int dilogarithm(double x, Estimate* result) {
  if (std::fabs(x) < 1e-300) {
    result->value = 0;
    result->error = 0;
    return 0;
  }
  if (x < 0) return ++complaints;
  double power = 1;
  result->value = 0;
  for (int k = 1; k < 40 * count; ++k) result->value += (power *= x) / (k * k);
  result->error = 1e-16 * result->value;
  return 0;
}

double by_status(const double* x) {
  std::vector<Estimate> results(count);
  return dilogarithm(x[0], &results[count - 1]) == 0 ? x[1] * results[count - 1].value : NAN;
}

/// The test chooses another model, so the function jumps there.
double other_model(const double* x) {
  if (x[1] == 0) return x[0];
  double product = x[0];
  for (int k = 0; k < count; ++k) product *= 2 + x[1];
  return product;
}

/// The short arm computes its own slope in a loop.
double own_slope(const double* x) {
  double near = 0;
  for (int k = 0; k < count; ++k) near += x[0];
  if (x[0] == 0) return near;
  double sum = 0;
  for (int k = 0; k < count; ++k) sum += std::tanh(x[0]);
  return sum;
}

/// The short arm reaches the join in two ways.
double with_side_result(const double* x) {
  std::vector<double> side(count, x[1]);
  double ratio = 1;
  if (x[0] != 0) {
    ratio = std::expm1(x[0]) / x[0];
    side[0] = x[1] * x[1];
  } else if (count > 1) {
    side[0] = x[1] * x[1];
  }
  return ratio + side[count - 2];
}

/// The skipped terms are a point's distance from itself, whatever the formula would give for them.
double without_self_terms(const double* x) {
  double sum = 0;
  for (int i = 0; i < count; ++i)
    for (int j = 0; j < count; ++j) {
      const double gap = x[i] - x[j];
      const double r = std::sqrt(gap * gap);
      if (r < 1e-12) continue;
      sum += (i + 1) * std::erf(r) * gap / r;
    }
  return sum;
}

// Beside the point, the general arms of these would fault or not end.
const double* absent = nullptr;

double reads_absent(const double* x) {
  if (x[1] == 0) return x[0];
  double sum = 0;
  for (int i = 0; i < count; ++i) sum += std::exp(x[1] * absent[i]);
  return sum;
}

double divides_by_part(const double* x) {
  if (x[1] == 0) return 7;
  const int whole = static_cast<int>(x[1]);
  const int share = whole > 100 ? 0 : count / whole;
  return share * x[0];
}

double cube_of_root(const double* x) {
  if (std::fabs(x[1]) < 1e-14) return 0;
  double root = x[1] + 1;
  while (std::fabs((root * root) - x[1]) > 1e-12) root = (root + (x[1] / root)) / 2;
  return root * root * root;
}

// These guards stand at true kinks and singularities.
double limiter(const double* x) {
  const double square = (x[0] * x[0]) + (x[1] * x[1]);
  return square < 1e-30 ? 0 : x[0] * x[1] * (x[0] + x[1]) / square;
}
double friction(const double* v) {
  const double speed = std::hypot(v[0], v[1]);
  return speed > 0 ? -v[0] / speed : 0;
}
double safe_ratio(const double* x) { return x[0] / (std::fabs(x[1]) < 1e-12 ? 1e-12 : x[1]); }
double dead_zone(const double* x) { return std::fabs(x[0]) < 1e-3 ? 0 : x[0] + x[1]; }
double wide_band(const double* x) { return std::fabs(x[0]) < x[1] ? 1 : std::expm1(x[0]) / x[0]; }

template <class Gradient>
void expect_no_slope(Gradient gradient, check::Point x, int line = __builtin_LINE()) {
  check::Point found(x.size());
  gradient(x.data(), found.data());
  check::near(found[1], 0, "the last entry", 0, line);
}

}  // namespace

int main() {
  CHECK_SLOPES(relative_growth, {0}, {0.5});
  CHECK_SLOPES(growth_in_band, {0}, {1e-13}, {0.5});
  CHECK_SLOPES(annuity, {0, 2}, {0.1, 2});
  CHECK_SLOPES(logarithmic_mean, {2, 2}, {2, 3});
  CHECK_SLOPES(box_cox, {0, 2}, {0.5, 2});
  CHECK_SLOPES(saturation, {0, 2}, {0.5, 2});
  CHECK_SLOPES(gating_rate, {-40}, {-30});
  CHECK_SLOPES(geometric_sum, {1}, {0.5});
  CHECK_SLOPES(extreme_value, {0, 1}, {0.5, 1});
  CHECK_SLOPES(spline_force, {0, 0, 1}, {2, 0, 1});
  CHECK_ALL(sinc, {0}, {0.5});
  CHECK_ALL(dropped_terms, {0, 1, 0.5}, {1e-15, 0, 0});
  CHECK_SLOPES(rotated_points, {0, 0, 0, 2}, {0, 0.1, 0, 2});
  CHECK_SLOPES(about_any_axis, {0, 0, 0}, {0.1, 0.2, 0});
  CHECK_SLOPES(with_floor, {0, 0}, {0, 0.5});
  CHECK_SLOPES(kernel_forces, {1, 2, 1, 2}, {1, 2, 1.5, 2}, {1, 2, 5, 2});

  CHECK_ERROR(of_any_length, "rotation by zero", {0, 0});
  CHECK_SLOPES(of_any_length, {0, 0.5});
  CHECK_ERROR(without_series, "Taylor series", {0});
  double curvature = 0;
  check::throws([&] { ebb::hessian(relative_growth, 1)(check::Point{0}.data(), &curvature); }, "Taylor series");
  CHECK_ALL(relative_growth, {0.5});

  CHECK_SLOPES(lambert, {0}, {0.5});
  check::throws([&] { ebb::hessian(lambert, 1)(check::Point{0}.data(), &curvature); }, "no second derivative");
  check::Point found(2);
  ebb::gradient(by_status)(check::Point{0, 3}.data(), found.data());
  check::near(found[0], 3, "the slope at the end of the domain", 1e-9);
  check::near(complaints, 0, "the complaints");

  CHECK_SLOPES(own_slope, {0}, {0.5});
  CHECK_SLOPES(with_side_result, {0, 2});
  CHECK_ALL(without_self_terms, {0, 1});
  expect_no_slope(ebb::gradient(reads_absent), {1, 0});
  expect_no_slope(ebb::gradient(divides_by_part), {1, 0});
  expect_no_slope(ebb::gradient(cube_of_root), {1, 0});
  expect_no_slope(ebb::gradient(other_model), {1, 0});
  expect_no_slope(ebb::gradient(limiter), {0, 0});
  expect_no_slope(ebb::gradient(friction), {0, 0});
  expect_no_slope(ebb::gradient(safe_ratio), {0, 0});
  CHECK_SLOPES(dead_zone, {0, 1});
  CHECK_SLOPES(wide_band, {0, 0.1});
  return check::failures;
}

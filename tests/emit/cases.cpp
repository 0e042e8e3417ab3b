// The text of each function's derivatives gives what the compiled ones do.
#include <cmath>
#include <cstdlib>
#include <map>
#include <memory>
#include <numeric>
#include <vector>

double int_factor_in_loop(const double* x, int n) {
  float z = static_cast<float>(x[0]);
  double exact = x[1];
  for (int i = 1, factor = 2; i < n / 3; ++i, ++factor) {
    z = z * factor;
    exact = exact * factor * x[2];
  }
  return exact + (z > 0 ? x[3] : -x[3]);
}

double scale(double value, double factor) {
  value *= factor;
  value *= value;
  return value;
}
double overwritten_parameter(const double* x, int /*n*/) { return scale(x[0], x[1]); }

double assignment_in_condition(const double* x, int n) {
  double result = 0;
  int i = 0;
  while ((result = x[i] * x[i + 1] + result) != 0) {
    if (++i == n / 2) break;
  }
  return result;
}

double loop_local_denominator(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) {
    const double offset = 0.5 * i + x[i];
    sum += 1.0 / (offset * offset + x[0]);
  }
  return sum;
}

double unused_nan(const double* x, int n) {
  const double angle = std::acos(5 + x[0]);
  return n < 0 ? angle : x[0] * x[0] * x[1];
}

volatile double origin = 0.375;  // equals x[0]
double pow_at_zero(const double* x, int n) { return std::pow(x[0] - origin, n / 12.0) * x[1]; }

double zero_fill_heap(const double* x, int n) {
  auto* work = static_cast<double*>(std::malloc(3 * n * sizeof(double)));
  auto* copy = static_cast<double*>(std::malloc(3 * n * sizeof(double)));
  for (int i = 0; i < 3 * n; ++i) work[i] = 0;
  work[2] = x[0] * x[1];
  for (int i = 0; i < 3 * n; ++i) copy[i] = work[i];
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += copy[i] * x[i];
  std::free(copy);
  std::free(work);
  return sum;
}

double growing_vector(const double* x, int n) {
  std::vector<double> powers;
  std::vector<int> chosen;
  double power = 1;
  for (int i = 0; i < n; ++i) {
    power *= x[i];
    powers.push_back(power);
    if (x[i] > 0.7) chosen.push_back(i);
  }
  double product = 1;
  for (int i : chosen) product *= 1 + powers[i];
  return product;
}

double captured_by_value(const double* x, int n) {
  const double scale = x[0] * x[1];
  return std::accumulate(x, x + n, 0.0, [scale](double sum, double v) { return sum + scale * v * v; });
}

[[gnu::noinline]] void fill(const double* x, int count, double* out) {
  for (int i = 0; i < count; ++i) out[i] = std::sin(x[i] * count);
}
double stack_array_in_loop(const double* x, int n) {
  double sum = 0;
  for (int count = 1; count <= n; ++count) {
    double buffer[count];
    fill(x, count, buffer);
    for (int i = 0; i < count; ++i) sum += buffer[i] * buffer[0];
  }
  return sum;
}

double runtime_radius(const double* x, int n) {
  const int radius = n / 5;
  double sum = 0;
  for (int i = radius; i < n - radius; ++i) {
    double window = 1;
    for (int j = -radius; j <= radius; ++j) {
      if (window > 1e9) return 0;
      window *= x[i + j];
    }
    sum += window;
  }
  return sum;
}

double fold(const double* x, int n) {
  if (n == 1) return x[0];
  return std::tanh(fold(x, n / 2)) * fold(x + n / 2, n - n / 2) + x[0];
}
double recursion(const double* x, int n) { return fold(x, n); }

struct Law {
  virtual ~Law() = default;
  [[nodiscard]] virtual double at(double x) const = 0;
};
struct Linear : Law {
  explicit Linear(double of_slope) : slope(of_slope) {}
  [[nodiscard]] double at(double x) const override { return slope * x; }
  double slope;
};
struct Periodic : Law {
  [[nodiscard]] double at(double x) const override { return std::sin(x); }
};
double virtual_calls(const double* x, int n) {
  std::vector<std::shared_ptr<Law>> laws{std::make_shared<Linear>(x[0]), std::make_shared<Periodic>()};
  double value = x[1];
  for (int i = 0; i < n; ++i) value = laws[i % 2]->at(value) + x[i];
  return value;
}

double tree(const double* x, int n) {
  std::map<int, double> bins;
  for (int i = 0; i < n; ++i) bins[i * i % 5] += x[i] * x[0];
  double product = 1;
  for (const auto& [key, value] : bins) product *= key + value;
  return product;
}

std::vector<double> workspace(2);
double global_workspace(const double* x, int n) {
  workspace[0] = x[0];
  for (int i = 1; i < n; ++i) workspace[i % 2] = std::cos(workspace[1 - (i % 2)]) * x[i];
  return workspace[0] * workspace[1];
}

#include "compare.hpp"

int main() {
  SAME(int_factor_in_loop);
  SAME(overwritten_parameter);
  SAME(assignment_in_condition);
  SAME(loop_local_denominator);
  SAME(unused_nan);
  SAME(pow_at_zero);
  SAME(zero_fill_heap);
  SAME(growing_vector);
  SAME(captured_by_value);
  SAME(stack_array_in_loop);
  SAME(runtime_radius);
  SAME(recursion);
  SAME(virtual_calls);
  SAME(tree);
  SAME(global_workspace);
  return check::failures;
}

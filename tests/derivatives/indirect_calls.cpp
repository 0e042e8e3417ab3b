// Virtual calls and calls through pointers, whose targets the function itself chooses.
#include <functional>
#include <memory>
#include <vector>

#include "../support/check.hpp"

namespace {

struct Term {
  virtual ~Term() = default;
  virtual double at(double t) const = 0;
};
struct Wave : Term {
  explicit Wave(double k) : k(k) {}
  double at(double t) const override { return std::sin(k * t); }
  double k;
};
struct Bump : Term {
  explicit Bump(double width) : width(width) {}
  double at(double t) const override { return std::exp(-t * t / width); }
  double width;
};
double virtual_call(const double* x, int n) {
  std::vector<std::unique_ptr<Term>> terms;
  for (int i = 1; i < n; ++i) {
    if (x[i] > 0.8)
      terms.push_back(std::make_unique<Wave>(x[i]));
    else
      terms.push_back(std::make_unique<Bump>(x[i]));
  }
  double sum = 0;
  for (const auto& term : terms) sum += term->at(x[0]);
  return sum;
}

struct Chain : Term {
  Chain(std::shared_ptr<Term> first, const double* x) : inner(std::move(first)), weights(x, x + 3) {}
  double at(double t) const override { return weights[2] * inner->at(t * weights[0]); }
  std::shared_ptr<Term> inner;
  std::vector<double> weights;
};
double shared_terms(const double* x, int n) {
  std::shared_ptr<Term> term = std::make_shared<Wave>(x[0]);
  for (int i = 0; i < n / 4; ++i) term = std::make_shared<Chain>(term, x + i);
  return term->at(x[5]);
}

double square(double v) { return v * v; }
double table_of_functions(const double* x, int n) {
  static double (*const table[])(double) = {square, std::sin, std::exp};
  double y = x[0];
  for (int i = 0; i < n; ++i) y = table[i % 3](y * x[i] * 0.5);
  return y;
}

double integrate(double (*integrand)(double, void*), void* data, int n) {
  return n == 0 ? 0 : integrand(0.1 * n, data) + integrate(integrand, data, n - 1);
}
double callback_with_data(const double* x, int n) {
  std::pair<int, double> data{2, x[0] * x[1]};
  const auto integrand = [](double t, void* erased) {
    const auto& [power, rate] = *static_cast<std::pair<int, double>*>(erased);
    return std::pow(t * rate, power);
  };
  return integrate(integrand, &data, n);
}

double function_objects(const double* x, int n) {
  std::vector<std::function<double(double)>> stages;
  const std::vector<double> weights(x, x + n);
  stages.emplace_back([k = x[0]](double v) { return k * v; });
  stages.emplace_back([weights](double v) { return std::sin(v * weights[4]); });
  stages.emplace_back([&](double v) { return v + x[2]; });
  stages.emplace_back(square);
  double y = x[1];
  for (const auto& stage : stages) y = stage(y);
  return y;
}

/// The two references share the buffer that the function's manager may also write.
double captured_references(const double* x, int) {
  struct Scaled : Term {
    double factor = 0;
    [[nodiscard]] double at(double t) const override { return factor * std::tanh(t); }
  };
  auto scaled = std::make_unique<Scaled>();
  scaled->factor = x[0];
  const std::unique_ptr<Term> term = std::move(scaled);
  const std::function<double(double)> slope = [&](double t) { return term->at(t) * x[1]; };
  return slope(slope(x[2]));
}

/// A recursive function is not inlined, so its derivative is called.
[[gnu::ms_abi]] double windows_power(double x, int n) { return n == 0 ? 1 : x * windows_power(x, n - 1); }
double other_convention(const double* x, int n) { return windows_power(x[0] * x[1], n / 4); }

}  // namespace

int main() {
  CHECK_MODES(other_convention);
  CHECK_MODES(captured_references);
  CHECK_MODES(virtual_call);
  CHECK_MODES(shared_terms);
  CHECK_MODES(table_of_functions);
  CHECK_MODES(callback_with_data);
  CHECK_MODES(function_objects);
  return check::failures;
}

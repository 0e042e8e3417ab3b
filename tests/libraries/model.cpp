#include "model.hpp"

#include <cmath>

namespace {

struct Creep : Law {
  double stiffness = 0.75;
  [[nodiscard]] double energy(const std::vector<double>& strain) const override {
    std::vector<double> history{stiffness};
    for (const double value : strain)
      history.push_back(std::tanh(history.back() * value) + history[history.size() / 2]);
    return history.back();
  }
};

struct Morse : Bond {
  double depth = 1.5;
  [[nodiscard]] double energy(double a, double b) const override { return depth * std::pow(1 - std::exp(a - b), 2); }
};

}  // namespace

[[gnu::visibility("default")]] Law* make_law() { return new Creep; }

void relax(double* strain, int n, double rate) {
  for (int i = 1; i < n; ++i) strain[i] += rate * std::sin(strain[i - 1] - strain[i]);
}

double forward_only(double x) { return x * x; }
double reverse_only(double x) { return x * x * x; }

Bond* make_bond() { return new Morse; }

void smooth(double* x, int n) {
  const std::vector<double> before(x, x + n);
  for (int i = 1; i < n; ++i) x[i] = std::sin(before[i - 1] * before[i]);
}

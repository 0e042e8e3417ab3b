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

}  // namespace

[[gnu::visibility("default")]] Law* make_law() { return new Creep; }

void relax(double* strain, int n, double rate) {
  for (int i = 1; i < n; ++i) strain[i] += rate * std::sin(strain[i - 1] - strain[i]);
}

double forward_only(double x) { return x * x; }
double reverse_only(double x) { return x * x * x; }

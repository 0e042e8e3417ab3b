// Derivatives of derivatives, through control flow and memory.
#include <cmath>
#include <cstring>
#include <functional>
#include <map>
#include <numeric>
#include <vector>

#include "../support/second_order.hpp"

namespace {

double straight(const double* x, int /*n*/) { return (std::sin(x[0] * x[1]) / x[2]) + std::pow(x[3], x[4]); }

double recurrence(const double* x, int n) {
  double u = x[0];
  for (int i = 1; i < n; ++i) u = x[i] > 0.8 ? std::tanh(u * x[i]) : u + std::sqrt(x[i]);
  return u;
}

double until_converged(const double* x, int /*n*/) {
  double u = 1;
  while (std::fabs(u - std::cos(u * x[0])) > 1e-14) u = std::cos(u * x[0]);
  return u * x[1];
}

double vectors(const double* x, int n) {
  std::vector<double> u(x, x + n);
  std::vector<double> history;
  for (int step = 0; step < 3; ++step) {
    std::vector<double> next = u;
    for (int i = 1; i < n; ++i) next[i] += 0.1 * u[i - 1] * std::sin(u[i]);
    u.swap(next);
    history.push_back(u[step + 4]);
  }
  return std::inner_product(history.begin(), history.end(), u.begin(), 0.0);
}

double nodes(const double* x, int n) {
  std::map<int, double> bins;
  for (int i = 0; i < n; ++i) bins[i % 4] += x[i] * x[(i + 1) % n];
  double product = 1;
  for (const auto& [key, sum] : bins) product *= std::log(sum + key);
  return product;
}

double workspace[check::size];

double global_workspace(const double* x, int n) {
  for (int i = 0; i < n; ++i) workspace[i] = x[i] * x[n - 1 - i];
  std::memmove(workspace + 1, workspace, (n - 1) * sizeof(double));
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += workspace[i] * std::exp(x[i]);
  return sum;
}

double recursive(const double* x, int n) {
  return n == 1 ? x[0] * x[0] : std::sin(recursive(x, n / 2)) * recursive(x + (n / 2), n - (n / 2));
}

struct Particle {
  int id;
  float charge;
  double position;
};

double structs(const double* x, int n) {
  std::vector<Particle> particles;
  particles.reserve(2);
  for (int i = 0; i < n; ++i) particles.push_back({i, 0.5F, x[i] * x[i]});
  const std::function<double(const Particle&)> energy = [&](const Particle& p) {
    return p.charge * std::cos(p.position * x[p.id / 2]);
  };
  double sum = 0;
  for (const Particle& particle : particles) sum += energy(particle);
  return sum;
}

double special(const double* x, int /*n*/) {
  return (std::lgamma(x[0] + x[1]) * std::erf(x[2])) + (std::atan2(x[3], x[4]) * std::hypot(x[5], x[6])) +
         (std::fmax(x[7], x[8]) * std::fabs(x[9] - x[10]));
}

}  // namespace

int main() {
  CHECK_TWICE(straight);
  CHECK_TWICE(recurrence);
  CHECK_TWICE(until_converged);
  CHECK_TWICE(vectors);
  CHECK_TWICE(nodes);
  CHECK_TWICE(global_workspace);
  CHECK_TWICE(recursive);
  CHECK_TWICE(structs);
  CHECK_TWICE(special);
  return check::failures;
}

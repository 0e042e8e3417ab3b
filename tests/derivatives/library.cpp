// The standard library, with active values inside.
#include <atomic>
#include <complex>
#include <deque>
#include <iostream>
#include <memory>
#include <numeric>
#include <optional>
#include <sstream>
#include <string>
#include <tuple>
#include <vector>

#include "../support/check.hpp"

namespace {

/// C++17 has no other way to add to an atomic number.
double compares_and_exchanges(const double* x, int n) {
  std::atomic<double> total{0};
  for (int i = 0; i < n; ++i)
    for (double seen = total.load(); !total.compare_exchange_weak(seen, (0.5 * seen) + (x[i] * x[i]));) {
    }
  const double sum = total.exchange(x[0]);
  return sum * total.load();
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

// Printing an active value is not an error.
double stream_output(const double* x, int) {
  std::ostringstream log;
  log << "x0 = " << x[0] << '\n';
  return x[0] * x[0] * x[1];
}

struct Particle {
  double position[3];
  float charge;
  int id;
  std::vector<double> history;

  [[nodiscard]] double energy() const { return (position[0] * position[1 + (id % 2)]) + history.back(); }
};
double vector_of_structs(const double* x, int n) {
  std::vector<Particle> particles;
  for (int i = 0; i + 2 < n; ++i) particles.push_back({{x[i], x[i + 1], x[i + 2]}, 1, i, {x[0], x[i] * x[1]}});
  particles.erase(particles.begin() + 2);
  const std::vector<Particle> copy = particles;
  double y = 0;
  for (const Particle& particle : copy) y += particle.energy() * particle.charge;
  return y;
}

double nested_vectors(const double* x, int n) {
  std::vector<std::vector<double>> a(n / 3, std::vector<double>(n / 3));
  for (int i = 0; i < n / 3; ++i)
    for (int j = 0; j < n / 3; ++j) a[i][j] = x[(i * 3) + j - (i / 3)] + (i == j ? 3 : 0);
  std::swap(a[0], a[2]);
  double determinant = 1;
  for (std::size_t k = 0; k < a.size(); ++k) {
    determinant *= a[k][k];
    for (std::size_t i = k + 1; i < a.size(); ++i)
      for (std::size_t j = a.size(); j-- > k;) a[i][j] -= a[i][k] / a[k][k] * a[k][j];
  }
  return determinant;
}

double edited_vector(const double* x, int n) {
  std::vector<double> v(x, x + n);
  v.insert(v.begin() + 2, 3, x[0] * x[5]);
  v.erase(v.begin() + 7, v.begin() + 9);
  v.resize(v.size() + 9, x[1]);
  v.shrink_to_fit();
  std::rotate(v.begin(), v.begin() + 5, v.end());
  std::reverse(v.begin(), v.end());
  return std::inner_product(v.begin(), v.end() - 1, v.begin() + 1, 0.0);
}

double sorted(const double* x, int n) {
  std::vector<std::pair<double, int>> ranked;
  ranked.reserve(3);
  for (int i = 0; i < 3 * n; ++i) ranked.emplace_back(x[i % n] * (1 + (0.37 * i)), i);
  std::sort(ranked.begin(), ranked.end());
  return (ranked[3].first * ranked[20].first * ranked[5].second) + *std::max_element(x, x + n);
}

std::array<double, 3> cross(std::array<double, 3> a, const std::array<double, 3>& b) {
  a = {(a[1] * b[2]) - (a[2] * b[1]), (a[2] * b[0]) - (a[0] * b[2]), (a[0] * b[1]) - (a[1] * b[0])};
  return a;
}
double arrays(const double* x, int n) {
  std::array<std::array<double, 3>, 4> all{};
  for (int i = 0; i < n; ++i) all.at(i / 3)[i % 3] = x[i];
  for (int i = 1; i < n / 3; ++i) all[i] = cross(all[i], all[i - 1]);
  return all[n / 4][n % 5];
}

double small_wrappers(const double* x, int n) {
  std::optional<double> best;
  auto owned = std::make_unique<double[]>(n);
  for (int i = 0; i < n; ++i) {
    owned[i] = x[i] * x[0];
    if (!best || owned[i] < *best) best = owned[i];
  }
  const auto [a, k, b] = std::make_tuple(owned[3], n, std::clamp(x[4], x[1], 1.2));
  return best.value_or(0) * a * k * b;
}

double complex_numbers(const double* x, int) {
  const std::complex<double> a(x[0], x[1]);
  return std::norm((a + std::conj(a) * x[2]) * x[3]);
}

double queue(const double* x, int n) {
  std::deque<double> window;
  for (int i = 0; i < 20 * n; ++i) {
    window.push_back(x[i % n] + (window.empty() ? 0 : 0.5 * std::sin(window.front())));
    if (i % 3 == 0 && i > 0) window.pop_front();
  }
  return window[7] * window.back();
}

double guarded_by_messages(const double* x, int n) {
  const std::string label = "entry " + std::to_string(x[0]);
  if (x[1] < 0) throw std::domain_error(label + " is negative");
  if (n < 0) std::cout << label << x[2] << std::endl;  // NOLINT(performance-avoid-endl): as users write it
  if (n < 0) std::printf("%g\n", x[3]);
  return x[0] * x[1] * static_cast<double>(label.size());
}

double printing_and_parsing(const double* x, int n) {
  if (n < 0) std::cout << "x = " << x[0] << '\n';
  return x[0] * std::strtod("1.5", nullptr);
}

}  // namespace

int main() {
  CHECK_MODES(compares_and_exchanges);
  CHECK_MODES(growing_vector);
  CHECK_MODES(captured_by_value);
  CHECK_MODES(stream_output);
  CHECK_MODES(vector_of_structs);
  CHECK_MODES(nested_vectors);
  CHECK_MODES(edited_vector);
  CHECK_MODES(sorted);
  CHECK_MODES(arrays);
  CHECK_MODES(small_wrappers);
  CHECK_MODES(complex_numbers);
  CHECK_MODES(queue);
  CHECK_MODES(guarded_by_messages);
  CHECK_MODES(printing_and_parsing);
  return check::failures;
}

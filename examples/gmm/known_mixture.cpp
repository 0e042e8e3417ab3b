#include "known_mixture.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <cstdio>
#include <limits>

#include "normal_sample.hpp"

namespace {

struct Component {
  double weight, mean_x, mean_y, deviation_x, deviation_y, correlation;
};

constexpr int dim = 2, components = 3, packed = 3, points = 6000;
constexpr std::array<Component, components> truth = {{
    {0.5, -3.0, 0.0, 1.0, 0.6, 0.5},
    {0.3, 2.0, 3.0, 0.5, 1.2, -0.6},
    {0.2, 3.0, -2.5, 0.9, 0.8, 0.0},
}};

/// Each is the point farthest from those chosen before it.
std::vector<double> spread_out_points(const std::vector<double>& samples) {
  std::vector<double> chosen, distance(points, std::numeric_limits<double>::infinity());
  for (int c = 0; c < components; ++c) {
    const auto farthest = std::max_element(distance.begin(), distance.end()) - distance.begin();
    const double x = samples[dim * farthest], y = samples[dim * farthest + 1];
    chosen.insert(chosen.end(), {x, y});
    for (int p = 0; p < points; ++p)
      distance[p] = std::min(distance[p], std::hypot(samples[dim * p] - x, samples[dim * p + 1] - y));
  }
  return chosen;
}

// The factor Q whitens a point, so the covariance is L Lᵀ with L = Q⁻¹.
Component decode(const std::vector<double>& x, int c) {
  const double* mean = &x[components + dim * c];
  const double* factor = &x[components * (1 + dim) + packed * c];
  const double l_xx = std::exp(-factor[0]), l_yy = std::exp(-factor[1]), l_yx = -factor[2] * l_xx * l_yy;
  const double deviation_y = std::hypot(l_yx, l_yy);
  return {std::exp(x[c] - log_sum_exp(x.data(), components)), mean[0], mean[1], l_xx, deviation_y, l_yx / deviation_y};
}

double distance_between(const Component& a, const Component& b) {
  return std::hypot(a.mean_x - b.mean_x, a.mean_y - b.mean_y);
}

/// Allows four standard errors, for the number of points that the component drew.
bool agrees(const Component& fit, const Component& known) {
  const double allowed = 4 / std::sqrt(known.weight * points);
  const auto near = [&](double a, double b, double scale) { return std::fabs(a - b) <= allowed * scale; };
  return near(fit.weight, known.weight, known.weight) && near(fit.correlation, known.correlation, 1) &&
         near(fit.mean_x, known.mean_x, known.deviation_x) && near(fit.mean_y, known.mean_y, known.deviation_y) &&
         near(fit.deviation_x, known.deviation_x, known.deviation_x) &&
         near(fit.deviation_y, known.deviation_y, known.deviation_y);
}

void print(const char* label, const Component& c) {
  std::printf("%-6s %8.3f %8.3f %8.3f %8.3f %8.3f %8.3f\n", label, c.weight, c.mean_x, c.mean_y, c.deviation_x,
              c.deviation_y, c.correlation);
}

}  // namespace

Data draw_from_known_mixture() {
  Data data{dim, components, points, 0, 1, {}, {}};
  const std::vector<double> choices = sample(points, 0, 1, 1), noise = normal_sample(dim * points, 2);
  for (int p = 0; p < points; ++p) {
    int c = 0;
    double cumulative_weight = truth[0].weight;
    while (c + 1 < components && choices[p] >= cumulative_weight) cumulative_weight += truth[++c].weight;
    const Component& from = truth[c];
    const double u = noise[dim * p];
    const double v = from.correlation * u + std::sqrt(1 - from.correlation * from.correlation) * noise[dim * p + 1];
    data.samples.insert(data.samples.end(), {from.mean_x + from.deviation_x * u, from.mean_y + from.deviation_y * v});
  }

  // Zeros stand for equal weights and unit covariances.
  data.start.resize(components * (1 + dim + packed));
  const std::vector<double> means = spread_out_points(data.samples);
  std::copy(means.begin(), means.end(), data.start.begin() + components);
  return data;
}

bool compare_with_known_mixture(const std::vector<double>& fitted) {
  std::printf("%-6s %8s %8s %8s %8s %8s %8s\n", "", "weight", "mean x", "mean y", "sd x", "sd y", "corr");
  bool recovered = true;
  for (const Component& known : truth) {
    // A fit has its components in any order.
    Component nearest = decode(fitted, 0);
    for (int c = 1; c < components; ++c) {
      const Component candidate = decode(fitted, c);
      if (distance_between(candidate, known) < distance_between(nearest, known)) nearest = candidate;
    }
    print("true", known);
    print("fitted", nearest);
    recovered = recovered && agrees(nearest, known);
  }
  std::printf("The known mixture was %s.\n\n", recovered ? "recovered within sampling error" : "NOT RECOVERED");
  return recovered;
}

// Finds the slope at a short cut from the values beside it, by Richardson extrapolation from each side.
#include <algorithm>
#include <array>
#include <cerrno>
#include <cfenv>
#include <cmath>
#include <ebb/abi/probes.hpp>

namespace ebb::detail {
namespace {

constexpr int step_count = 4;

/// The function's own scale is not known, so each further try takes steps that are this much shorter.
constexpr double shortening = 0x1p-10;
constexpr int tries = 3;

using Quotients = std::array<double, step_count>;

/// Returns the limit of difference quotients whose steps halve, or NaN unless they settle to within `tolerance`.
double limit_of(Quotients quotients, double tolerance, double noise) {
  const double largest = std::fabs(quotients.front());
  double change = 0;
  for (int order = 1; order < step_count; ++order)
    for (int k = step_count - 1; k >= order; --k) {
      const double correction = (quotients[k] - quotients[k - 1]) / ((1 << order) - 1);
      quotients[k] += correction;
      if (k == step_count - 1) change = correction;
    }
  return std::fabs(change) <= (tolerance * largest) + noise ? quotients.back() : NAN;
}

}  // namespace

void support::slopes_beside(bool (*general)(const void*, double, double*), const void* context, double point,
                            double epsilon, double* results, std::size_t count) noexcept {
  const int error_number = errno;
  std::fenv_t environment;
  std::feholdexcept(&environment);
  std::array<double, most_probed_results> slopes{};
  slopes.fill(NAN);
  const double scale = std::fmax(std::fabs(point), 1);
  const double tolerance = std::pow(epsilon, 0.45);
  double longest = std::ldexp(1, std::ilogb(scale * std::pow(epsilon, 0.2)));
  bool has_values = true;
  const auto is_open = [](double slope) { return std::isnan(slope); };
  for (int attempt = 0; attempt < tries && has_values && std::any_of(slopes.begin(), slopes.begin() + count, is_open);
       ++attempt, longest *= shortening) {
    std::array<double, most_probed_results> sums{};
    std::array<int, most_probed_results> sides{};
    for (const double side : {-longest, longest}) {
      std::array<Quotients, most_probed_results> quotients{};
      bool is_defined = true;
      for (int k = 0; k < step_count && is_defined; ++k) {
        std::array<double, most_probed_results> values{};
        is_defined = general(context, std::ldexp(side, -k), values.data());
        for (std::size_t i = 0; i < count; ++i) quotients[i][k] = (values[i] - results[i]) / std::ldexp(side, -k);
      }
      // The function may be defined on one side only.
      for (std::size_t i = 0; i < count; ++i)
        if (is_defined && !std::isnan(quotients[i].front())) {
          sums[i] += limit_of(quotients[i], tolerance, tolerance * std::fabs(results[i]) / (100 * scale));
          ++sides[i];
        }
    }
    has_values = std::any_of(sides.begin(), sides.end(), [](int number) { return number > 0; });
    for (std::size_t i = 0; i < count; ++i)
      if (is_open(slopes[i]) && sides[i] > 0) slopes[i] = sums[i] / sides[i];
  }
  std::copy_n(slopes.begin(), count, results);
  std::fesetenv(&environment);
  errno = error_number;
}

}  // namespace ebb::detail

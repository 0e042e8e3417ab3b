// Compares a derivative with finite differences, which come with an estimate of their own error.
#include <algorithm>
#include <cmath>
#include <ebb/check.hpp>
#include <sstream>

namespace ebb {
namespace detail {
namespace {

/// A finite difference may be off by this many times its estimated error.
constexpr long double margin = 8;

struct Estimate {
  long double slope;
  long double error;
};

using Outputs = std::function<Numbers(const Numbers&)>;

long double central_difference(Numbers point, std::size_t input, long double step, const Outputs& outputs) {
  const long double centre = point[input].value;
  point[input].value = centre + step;
  const Numbers above = outputs(point);
  point[input].value = centre - step;
  const Numbers below = outputs(point);
  return above.size() == below.size() ? (weighted_sum(above) - weighted_sum(below)) / (2 * step) : NAN;
}

/// Applies Richardson extrapolation to two central differences. The step is rounded to a power of two, so that it is
/// added exactly.
Estimate extrapolate(const Numbers& point, std::size_t input, long double step, const Outputs& outputs) {
  step = std::exp2(std::round(std::log2(step)));
  const long double near = central_difference(point, input, step, outputs);
  const long double far = central_difference(point, input, 2 * step, outputs);
  return {((4 * near) - far) / 3, std::fabs(near - far)};
}

}  // namespace

long double weight_of(std::size_t output) {
  constexpr long double golden_ratio = 1.6180339887498949L;
  return 1 + std::fmod(output * golden_ratio, 1.0L);
}

long double weighted_sum(const Numbers& outputs) {
  long double sum = 0;
  for (std::size_t index = 0; index < outputs.size(); ++index) sum += weight_of(index) * outputs[index].value;
  return sum;
}

Check compare_with_differences(const Numbers& point, const Outputs& outputs,
                               const std::function<long double(std::size_t)>& slope) {
  long double epsilon = std::numeric_limits<double>::epsilon();
  long double noise = 0;
  const Numbers values = outputs(point);
  for (const Numbers* numbers : {&point, &values})
    for (const Number& number : *numbers) epsilon = std::max(epsilon, number.epsilon);
  for (const Number& output : values) noise += epsilon * std::fabs(output.value);

  Check check{point.size(), {}};
  for (std::size_t input = 0; input < point.size(); ++input) {
    const long double derivative = slope(input);
    // The slack at the end of a raw buffer may hold an infinity or a NaN, which a finite step cannot change.
    if (!std::isfinite(point[input].value) && derivative == 0) continue;
    const auto agrees = [&](const Estimate& estimate) {
      return std::fabs(derivative - estimate.slope) <=
             (margin * estimate.error) + (std::sqrt(epsilon) * std::fabs(estimate.slope));
    };
    // A small input may be measured in small units, or may just be near zero. So a relative and an absolute step are
    // both tried, and the estimate with the smaller error decides.
    const long double size = std::fabs(point[input].value);
    Estimate best{NAN, INFINITY};
    for (const long double scale : {std::max(size, 1.0L), size < 0.25 ? size : 0}) {
      if (scale == 0) continue;
      const long double step = scale * std::cbrt(epsilon);
      Estimate estimate = extrapolate(point, input, step, outputs);
      estimate.error += noise / step;
      if (estimate.error < best.error) best = estimate;
    }
    if (!agrees(best))
      check.disagreements.push_back({point[input].argument, point[input].entry, static_cast<double>(derivative),
                                     static_cast<double>(best.slope)});
  }
  return check;
}

}  // namespace detail

std::string Check::text() const {
  std::ostringstream lines;
  lines.precision(9);
  if (disagreements.empty()) lines << "all " << entries << " entries agree with finite differences\n";
  for (const Disagreement& found : disagreements)
    lines << "argument " << found.argument << ", entry " << found.entry << ": the derivative is " << found.derivative
          << ", but finite differences give " << found.finite_difference << "\n";
  return lines.str();
}

}  // namespace ebb

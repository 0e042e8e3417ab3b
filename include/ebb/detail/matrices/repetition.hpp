// Checks that the calls from which one matrix is put together all give the same outputs.
//
// Two calls may round differently, and an output may be what is left after its terms have cancelled. So a difference is
// measured against the size of those terms, which is known once the matrix is.
#pragma once

#include <algorithm>
#include <cmath>
#include <ebb/error.hpp>
#include <string>
#include <vector>

namespace ebb::detail {

/// Returns the factor by which a slope with respect to this input adds to the size of its output's terms.
inline double reach_of(double input) { return 1 + std::fabs(input); }

/// Estimates the size of the terms of an output that has these slopes at x.
inline double terms_of(const double* slopes, const double* x, std::size_t n) {
  double sum = 0;
  for (std::size_t j = 0; j < n; ++j) sum += std::fabs(slopes[j]) * reach_of(x[j]);
  return sum;
}

/// Tracks the largest change in each output between calls, where that exceeds the output's own rounding.
class Drift {
 public:
  void add(const double* first, const double* now, std::size_t count) {
    for (std::size_t i = 0; i < count; ++i) {
      const double change = std::fabs(now[i] - first[i]);
      if (change <= rounding * std::fabs(now[i]) || now[i] == first[i]) continue;
      if (std::isnan(now[i]) && std::isnan(first[i])) continue;
      changes_.resize(count);
      changes_[i] = std::isnan(change) ? HUGE_VAL : std::max(changes_[i], change);
    }
  }

  /// Returns whether an output changed by more than rounding explains. `terms(i)` is the size of the terms of output i.
  template <class Terms>
  [[nodiscard]] bool exceeds(const Terms& terms) const {
    for (std::size_t i = 0; i < changes_.size(); ++i)
      if (changes_[i] > 0 && !(changes_[i] <= rounding * terms(i))) return true;
    return false;
  }

  /// Throws if `exceeds(terms)`. `place` is the file and line of the request.
  template <class Terms>
  void require_none(const char* place, const Terms& terms) const {
    if (exceeds(terms))
      fail((std::string(place) +
            ": the function is called several times for one matrix, and it gave two different results at one point; "
            "draw random numbers before the call, and carry no state from one call to the next")
               .c_str());
  }

 private:
  /// The relative tolerance is wide because a function may compute in `float`.
  static constexpr double rounding = 1e-6;

  std::vector<double> changes_;
};

}  // namespace ebb::detail

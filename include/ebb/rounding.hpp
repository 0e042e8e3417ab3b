// Estimates a function's rounding error to first order, variable by variable.
#pragma once

#include <ebb/gradient.hpp>
#include <map>
#include <string>
#include <vector>

namespace ebb {

/// One variable's contribution to the rounding error.
struct VariableError {
  std::string name;
  std::string place;       ///< The file and line of the variable's declaration.
  double sensitivity = 0;  ///< The sum of |adjoint * value| over all the values that the variable takes.
  double error = 0;        ///< `sensitivity` times the machine epsilon of the variable's type.
};

/// The result of an `estimate_error` call: the function's value, its estimated error, and the error's sources.
struct ErrorEstimate {
  long double value = 0;
  double error = 0;
  std::vector<VariableError> variables;  ///< The largest error comes first.
};

namespace detail {

/// Returns |adjoint * value|, which is zero if either is.
double rounding_sensitivity(double adjoint, double value);

/// Collects the calls of `support::add_rounding` on this thread during the log's lifetime.
class RoundingLog {
 public:
  using Model = double (*)(double adjoint, double value, const char* name);

  /// A log with a model keeps only the sum of that model's results.
  explicit RoundingLog(Model model = nullptr);
  RoundingLog(const RoundingLog&) = delete;
  RoundingLog& operator=(const RoundingLog&) = delete;
  ~RoundingLog();

  void add(const char* name, const char* place, double adjoint, double value, double epsilon);
  [[nodiscard]] ErrorEstimate estimate(long double value) const;
  [[nodiscard]] double modelled_error() const { return modelled_error_; }

 private:
  RoundingLog* outer_;
  Model model_;
  double modelled_error_ = 0;
  std::map<std::pair<const char*, const char*>, VariableError> by_address_;
};

template <class F, class Signature>
struct ErrorCall;

template <class F, class R, class... Parameters>
struct ErrorCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::gradient;
  using Signature = ErrorEstimate(Parameters..., AdjointOf<Parameters>...);

  template <class Site>
  static ErrorEstimate entry(F* f, Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    const auto gradient = [&] {
      return GradientCall<F, R(Parameters...)>::template entry<Carrying<Site, Carried::errors>>(
          f, std::forward<Parameters>(arguments)..., adjoints...);
    };
    RoundingLog log;
    if constexpr (std::is_void_v<R>) {
      gradient();
      return log.estimate(0);
    } else {
      return log.estimate(gradient());
    }
  }
};

}  // namespace detail

/// `estimate_error(f, names)(arguments..., adjoints...)` does what `gradient` does, and returns an ErrorEstimate.
EBB_DETAIL_REQUEST(, detail, estimate_error, DerivativeOf, ErrorCall)

}  // namespace ebb

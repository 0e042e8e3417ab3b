// Sums each variable's share of an estimate of rounding error.
#include <algorithm>
#include <cmath>
#include <ebb/rounding.hpp>

namespace ebb::detail {
namespace {

thread_local RoundingLog* current_log = nullptr;

}  // namespace

double rounding_sensitivity(double adjoint, double value) {
  return adjoint == 0 || value == 0 ? 0 : std::fabs(adjoint * value);
}

RoundingLog::RoundingLog(Model model) : outer_(std::exchange(current_log, this)), model_(model) {}
RoundingLog::~RoundingLog() { current_log = outer_; }

void RoundingLog::add(const char* name, const char* place, double adjoint, double value, double epsilon) {
  if (model_) {
    modelled_error_ += model_(adjoint, value, name);
    return;
  }
  const double sensitivity = rounding_sensitivity(adjoint, value);
  VariableError& sums = by_address_[{name, place}];
  sums.sensitivity += sensitivity;
  sums.error += sensitivity * epsilon;
}

ErrorEstimate RoundingLog::estimate(long double value) const {
  std::map<std::pair<std::string, std::string>, VariableError> by_text;
  for (const auto& [key, sums] : by_address_) {
    VariableError& all = by_text[key];
    all = {key.first, key.second, all.sensitivity + sums.sensitivity, all.error + sums.error};
  }
  ErrorEstimate made{value};
  for (const auto& entry : by_text) {
    made.error += entry.second.error;
    made.variables.push_back(entry.second);
  }
  const auto size = [](const VariableError& variable) {
    return std::isnan(variable.error) ? HUGE_VAL : variable.error;
  };
  std::sort(made.variables.begin(), made.variables.end(),
            [&](const VariableError& a, const VariableError& b) { return size(a) > size(b); });
  return made;
}

void support::add_rounding(const char* name, const char* place, double adjoint, double value, double epsilon) {
  current_log->add(name, place, adjoint, value, epsilon);
}

}  // namespace ebb::detail

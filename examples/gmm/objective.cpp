#include "objective.hpp"

#include <ebb/ebb.hpp>

double objective(const std::vector<double>& x, const Data& data) { return loss<double>(x.data(), data); }

double objective_and_gradient(const std::vector<double>& x, const Data& data, std::vector<double>& gradient) {
  gradient.assign(x.size(), 0);  // Ebb adds to an adjoint.
  return ebb::gradient(loss<double>, "x")(x.data(), data, gradient.data(), nullptr);
}

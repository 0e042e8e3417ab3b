// A product with the Hessian. Its ratio is in gradients, and its slope is the curvature along the direction.
#include <ebb/ebb.hpp>

#include EBB_WORKLOAD

#include "../measure.hpp"

int main(int argc, char** argv) {
  Measurement measurement(argc, argv);
  const Vector& x = measurement.x;
  const Vector direction = sample(x.size(), -1, 1, 9);
  const auto model = [&](const double* at) { return loss<double>(at, measurement.data); };
  const auto gradient = ebb::gradient(model);
  const auto hvp = ebb::hvp(model, x.size());

  Vector sums(x.size());
  Vector product(x.size());
  const auto find_gradient = [&](const Vector& at) {
    std::fill(sums.begin(), sums.end(), 0);
    gradient(at.data(), sums.data());
  };
  measurement.time_against([&] { find_gradient(x); }, [] {}, [&] { hvp(x.data(), direction.data(), product.data()); });

  constexpr double step = 1e-7;
  Vector errors = product;
  for (const double sign : {1.0, -1.0}) {
    Vector moved = x;
    for (std::size_t i = 0; i < x.size(); ++i) moved[i] += sign * step * direction[i];
    find_gradient(moved);
    for (std::size_t i = 0; i < x.size(); ++i) errors[i] -= sign * sums[i] / (2 * step);
  }
  const auto norm = [](const Vector& v) {
    return std::accumulate(v.begin(), v.end(), 0.0, [](double sum, double entry) { return sum + std::fabs(entry); });
  };
  return measurement.report(norm(errors) < 1e-5 * norm(product),
                            std::inner_product(product.begin(), product.end(), direction.begin(), 0.0));
}

// A product with the Hessian, timed against the gradient.
#include <cstdio>
#include <ebb/ebb.hpp>
#include <numeric>

#include EBB_WORKLOAD

#include "../timer.hpp"

int main(int argc, char** argv) {
  const Data data = make_data(argc > 1 ? argv[1] : "");
  const std::vector<double> x = make_input(data);
  const std::vector<double> direction = sample(x.size(), -1, 1, 9);
  const auto model = [&](const double* at) { return loss<double>(at, data); };
  const auto gradient = ebb::gradient(model);
  const auto hvp = ebb::hvp(model, x.size());

  std::vector<double> sums(x.size());
  std::vector<double> product(x.size());
  const auto find_gradient = [&](const std::vector<double>& at) {
    std::fill(sums.begin(), sums.end(), 0);
    gradient(at.data(), sums.data());
  };
  const auto [gradient_time, time] =
      best_seconds(15, [&] { find_gradient(x); }, [&] { hvp(x.data(), direction.data(), product.data()); });

  constexpr double step = 1e-7;
  std::vector<double> errors = product;
  for (const double sign : {1.0, -1.0}) {
    std::vector<double> moved = x;
    for (std::size_t i = 0; i < x.size(); ++i) moved[i] += sign * step * direction[i];
    find_gradient(moved);
    for (std::size_t i = 0; i < x.size(); ++i) errors[i] -= sign * sums[i] / (2 * step);
  }
  const auto norm = [](const std::vector<double>& v) {
    return std::accumulate(v.begin(), v.end(), 0.0, [](double sum, double entry) { return sum + std::fabs(entry); });
  };
  const bool is_right = norm(errors) < 1e-5 * norm(product);
  std::printf("%.2f gradients; %s\n", time / gradient_time, is_right ? "right" : "WRONG");
  return is_right ? 0 : 1;
}

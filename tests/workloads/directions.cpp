// A workload's gradient against forward mode and against a finite difference, along one direction.
#include "../support/check.hpp"
#include EBB_WORKLOAD

int main() {
  const Data data = make_data("");
  const std::vector<double> x = make_input(data);
  std::vector<double> dx(x.size());
  ebb::gradient(loss<double>, "x")(x.data(), data, dx.data(), nullptr);

  // Along the gradient's own signs the slope is large, so the difference quotient is well conditioned.
  constexpr double step = 1e-8;
  std::vector<double> direction = sample(x.size(), 0.5, 1, 9);
  std::vector<double> above = x;
  std::vector<double> below = x;
  double slope = 0;
  for (std::size_t i = 0; i < x.size(); ++i) {
    direction[i] = std::copysign(direction[i], dx[i]);
    above[i] += step * direction[i];
    below[i] -= step * direction[i];
    slope += dx[i] * direction[i];
  }
  check::near(ebb::jvp(loss<double>, "x")(x.data(), data, direction.data(), nullptr).tangent, slope, "the tangent",
              1e-10);
  check::near((loss(above.data(), data) - loss(below.data(), data)) / (2 * step), slope, "the difference quotient",
              1e-4);
  return check::failures;
}

// Calibrates a Kokkos wave solver: finds the speed of sound in each layer of a rod, from a record at one point.
#include <cstdio>
#include <ebb/kokkos.hpp>

#include "../common/lbfgs.hpp"

namespace {

using Vector = Kokkos::View<double*>;
using Constants = Kokkos::View<const double*>;

constexpr int cells = 200;
constexpr int steps = 500;
constexpr int layers = 4;

/// u_tt = c^2 u_xx by leapfrog, from a bump at rest. Returns the displacement near the far end at each step.
Vector record(const Constants& speeds) {
  Vector before("before", cells);
  Vector now("now", cells);
  const Vector trace("trace", steps);
  Kokkos::parallel_for(cells, KOKKOS_LAMBDA(int i) { now(i) = before(i) = std::exp(-(i - 60) * (i - 60) / 400.0); });
  for (int step = 0; step < steps; ++step) {
    Kokkos::parallel_for(
        Kokkos::RangePolicy<>(1, cells - 1), KOKKOS_LAMBDA(int i) {
          const double c = speeds(i * layers / cells);
          before(i) = (2 * now(i)) - before(i) + (c * c * (now(i - 1) - (2 * now(i)) + now(i + 1)));
        });
    std::swap(before, now);
    Kokkos::deep_copy(Kokkos::subview(trace, step), Kokkos::subview(now, cells - 20));
  }
  return trace;
}

double misfit(const Constants& speeds, const Constants& measured) {
  const Vector trace = record(speeds);
  double total = 0;
  Kokkos::parallel_reduce(
      steps, KOKKOS_LAMBDA(int i, double& sum) { sum += (trace(i) - measured(i)) * (trace(i) - measured(i)); }, total);
  return total / steps;
}

Vector view_of(const std::vector<double>& values) {
  const Vector view("speeds", values.size());
  std::copy(values.begin(), values.end(), view.data());
  return view;
}

}  // namespace

int main(int argc, char** argv) {
  const Kokkos::ScopeGuard kokkos(argc, argv);
  const std::vector<double> truth{0.62, 0.55, 0.66, 0.58};
  const Vector measured = record(view_of(truth));
  const auto value_and_gradient = [&](const std::vector<double>& speeds, std::vector<double>& gradient) {
    Vector adjoint("adjoint", layers);
    const double value = ebb::gradient(misfit, "speeds")(view_of(speeds), measured, &adjoint, nullptr);
    gradient.assign(adjoint.data(), adjoint.data() + layers);
    return value;
  };
  Lbfgs optimiser(value_and_gradient, std::vector<double>(layers, 0.6));
  for (int iteration = 0; iteration < 60 && optimiser.step();) ++iteration;
  bool is_found = true;
  for (int layer = 0; layer < layers; ++layer) {
    std::printf("layer %d: speed %.6f, truly %.2f\n", layer, optimiser.current().x[layer], truth[layer]);
    is_found &= std::fabs(optimiser.current().x[layer] - truth[layer]) < 1e-5;
  }
  return is_found ? 0 : 1;
}

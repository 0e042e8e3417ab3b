// The Jacobian of the bundle workload's residual through Ceres's interface, with Ebb and with Jets.
#include <ceres/autodiff_cost_function.h>

#include <cstdio>
#include <ebb/ceres.hpp>
#include <memory>

#include "../timer.hpp"
#include "../workloads/bundle.hpp"

// The workload's formula has integer constants, with which Jets do no arithmetic.
namespace ceres {

template <int N>
Jet<double, N> operator+(int a, const Jet<double, N>& b) {
  return static_cast<double>(a) + b;
}

template <int N>
Jet<double, N> operator-(int a, const Jet<double, N>& b) {
  return static_cast<double>(a) - b;
}

}  // namespace ceres

namespace {

struct Reprojection {
  const double* observed;

  template <class T>
  bool operator()(const T* camera, const T* point, T* error) const {
    project(camera, point, error);
    for (int i = 0; i < 2; ++i) error[i] -= observed[i];
    return true;
  }
};

using Costs = std::vector<std::unique_ptr<ceres::CostFunction>>;

/// Each observation has a cost function of its own, as in a real problem.
bool measure(const Data& data, int observations) {
  const std::vector<double> x = make_input(data);
  Costs ours;
  Costs jets;
  for (int o = 0; o < observations; ++o) {
    const Reprojection residual{&data.pixels[2 * o]};
    ours.emplace_back(ebb::ceres_cost<2, 9, 3>(residual));
    jets.emplace_back(new ceres::AutoDiffCostFunction<Reprojection, 2, 9, 3>(new Reprojection(residual)));
  }

  constexpr int per_observation = 2 * (1 + 9 + 3);
  const auto evaluate = [&](const Costs& costs, bool wants_jacobians, std::vector<double>& found) {
    for (int o = 0; o < observations; ++o) {
      const double* blocks[] = {&x[9 * data.camera[o]], &x[(9 * data.cameras) + (3 * data.point[o])]};
      double* errors = &found[per_observation * o];
      double* jacobians[] = {errors + 2, errors + 20};
      costs[o]->Evaluate(blocks, errors, wants_jacobians ? jacobians : nullptr);
    }
  };
  std::vector<double> by_ebb(per_observation * observations);
  std::vector<double> by_jets(by_ebb.size());
  const auto [plain, ebb_time, jets_time] = best_seconds(
      100, [&] { evaluate(jets, false, by_jets); }, [&] { evaluate(ours, true, by_ebb); },
      [&] { evaluate(jets, true, by_jets); });
  const bool agree = std::equal(by_ebb.begin(), by_ebb.end(), by_jets.begin(),
                                [](double a, double b) { return std::fabs(a - b) < 1e-10; });
  std::printf(
      "Bundle Jacobian, %d observations: plain %.3f ms, Ebb %.2f plain calls, Jets %.2f, so %.2f times as fast; %s\n",
      observations, 1e3 * plain, ebb_time / plain, jets_time / plain, jets_time / ebb_time, agree ? "right" : "WRONG");
  return agree;
}

}  // namespace

int main() {
  const Data data = make_data("");
  constexpr int in_cache = 1000;
  return measure(data, in_cache) && measure(data, data.observations) ? 0 : 1;
}

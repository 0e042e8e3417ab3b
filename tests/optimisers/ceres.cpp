// Cost functions for Ceres, against its own Jets.
#include <ceres/autodiff_cost_function.h>

#include <ebb/ceres.hpp>
#include <memory>

#include "../support/expect.hpp"

namespace {

using Vector = std::vector<double>;
using Cost = std::unique_ptr<ceres::CostFunction>;

template <int First, int Second>
struct Mix {
  int count;

  template <class T>
  bool operator()(const T* a, const T* b, T* residuals) const {
    for (int i = 0; i < count; ++i) {
      residuals[i] = T(0);
      for (int j = 0; j < First; ++j) residuals[i] += sin(a[j] * (i + 1.0)) * b[(i + j) % Second];
    }
    return a[0] > 0.0;
  }
};

/// The residuals and the Jacobians of the blocks in `wanted`, which is a set of bits. It is empty after a failure.
Vector evaluate(const Cost& cost, unsigned wanted, double first = 0.3) {
  Vector x(32);
  for (std::size_t i = 0; i < x.size(); ++i) x[i] = first + (0.1 * i);
  const int m = cost->num_residuals();
  Vector found(m * 33, -1);
  const double* blocks[] = {x.data(), &x[16]};
  double* jacobians[] = {wanted & 1 ? &found[m] : nullptr, wanted & 2 ? &found[17 * m] : nullptr};
  return cost->Evaluate(blocks, found.data(), wanted == 0 ? nullptr : jacobians) ? found : Vector();
}

void compare(const Cost& ours, const Cost& jets, int line = __builtin_LINE()) {
  for (unsigned wanted = 0; wanted < 4; ++wanted) {
    const Vector got = evaluate(ours, wanted);
    const Vector expected = evaluate(jets, wanted);
    check::that(got.size() == expected.size() && evaluate(ours, wanted, -1).empty(), "the same success", line);
    for (std::size_t i = 0; i < got.size(); ++i) check::near(got[i], expected[i], "an entry", 1e-12, line);
  }
}

template <int Residuals, int First, int Second>
void compare_shape(int line = __builtin_LINE()) {
  using Functor = Mix<First, Second>;
  compare(Cost(ebb::ceres_cost<Residuals, First, Second>(Functor{Residuals})),
          Cost(new ceres::AutoDiffCostFunction<Functor, Residuals, First, Second>(new Functor{Residuals})), line);
}

void adds_up(const double* a, const double* b, double* residuals) { residuals[0] += a[0] * b[0]; }

int calls = 0;

void drifts(const double* a, const double* b, double* residuals) {
  ++calls;
  for (int i = 0; i < 9; ++i) residuals[i] = calls * a[i % 5] * b[i % 6];
}

}  // namespace

int main() {
  compare_shape<1, 3, 1>();  // reverse mode, with one lane
  compare_shape<2, 9, 3>();
  compare_shape<5, 9, 3>();  // in two sweeps
  compare_shape<3, 1, 2>();  // forward mode
  compare_shape<9, 5, 6>();  // in two sweeps

  using Functor = Mix<2, 3>;
  compare(Cost(ebb::ceres_cost<ceres::DYNAMIC, 2, 3>(Functor{7}, 7)),
          Cost(new ceres::AutoDiffCostFunction<Functor, ceres::DYNAMIC, 2, 3>(new Functor{7}, 7)));
  check::throws([] { Cost(ebb::ceres_cost<ceres::DYNAMIC, 2, 3>(Functor{7})); }, "positive number of residuals");

  check::throws([] { evaluate(Cost(ebb::ceres_cost<9, 5, 6>(drifts)), 3); }, "two different results");

  const Vector found = evaluate(Cost(ebb::ceres_cost<1, 1, 1>(adds_up)), 3);
  check::near(found[0], 0.3 * 1.9, "a residual that starts at zero");
  check::near(found[1], 1.9, "its slope");
  return check::failures;
}

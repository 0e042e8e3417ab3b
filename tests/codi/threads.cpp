// OpenMP's threads record on the one tape of RealReverseIndexOpenMP.
#include <codi.hpp>

#include "../support/expect.hpp"

int main() {
  using Real = codi::RealReverseIndexOpenMP;
  constexpr int n = 20000;
  auto& tape = Real::getTape();
  tape.setActive();
  std::vector<Real> x(n, 1);
  std::vector<Real> squares(n);
  Real total = 0;
#pragma omp parallel num_threads(3)
  {
#pragma omp for
    for (int i = 0; i < n; ++i) tape.registerInput(x[i]);
    codi::PreaccumulationHelper<Real> helper;
#pragma omp for schedule(dynamic, 7)
    for (int i = 0; i < n; ++i) {
      tape.setPassive();
      const Real weight = 3 * x[i];
      tape.setActive();
      helper.start(x[i]);
      squares[i] = weight * x[i] * x[i];
      helper.finish(false, squares[i]);
    }
#pragma omp for reduction(+ : total)
    for (int i = 0; i < n; ++i) total += squares[n - 1 - i] * x[0];
#pragma omp single
    check::throws([&] { tape.evaluate(); }, "outside the parallel region");
  }
  tape.registerOutput(total);
  tape.setPassive();
  total.setGradient(1);
  tape.evaluate();
  int wrong = 0;
#pragma omp parallel for num_threads(3) reduction(+ : wrong)
  for (int i = 1; i < n; ++i) wrong += x[i].getGradient() == 6 ? 0 : 1;
  check::that(wrong == 0 && x[0].getGradient() == 6 + (3 * n), "the gradient of a parallel region");
  return check::failures;
}

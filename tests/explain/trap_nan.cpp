// Under --trap-nan, the first adjoint that is not finite throws, with its line.
#include <string>
#include <vector>

#include "../support/check.hpp"

namespace {

constexpr int root_line = __LINE__ + 4;

double lengths(const double* x, int n) {
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += std::sqrt(x[i]);
  return 2 * sum;
}

double nested_roots(const double* x, int n) { return n == 0 ? 0 : lengths(x, 1) + nested_roots(x + 1, n - 1); }

double guarded(double x) { return x > 0 ? std::sqrt(x) : 0; }

}  // namespace

int main() {
  const std::string at_root = "trap_nan.cpp:" + std::to_string(root_line) + ": the derivative of this line";
  const std::vector<double> x{4, 0, 1};
  std::vector<double> dx(3);
  check::throws([&] { ebb::gradient(lengths)(x.data(), 3, dx.data(), nullptr); }, at_root.c_str());
  check::throws([&] { ebb::gradient(nested_roots)(x.data(), 3, dx.data(), nullptr); }, at_root.c_str());
  check::throws([&] { ebb::split(lengths).primal(x.data(), 3, dx.data(), nullptr).context.propagate(1); },
                at_root.c_str());
  check::throws([&] { ebb::split(lengths).primal(x.data(), 1, dx.data(), nullptr).context.propagate(NAN); },
                "is already NaN or infinite");
  std::vector<ebb::Lanes<double, 2>> lanes(3);
  check::throws([&] { ebb::vector_gradient<2>(lengths)(x.data(), 3, lanes.data(), nullptr, {0, 1}); }, at_root.c_str());

  double slope = 0;
  ebb::gradient(guarded)(0, &slope);
  check::near(slope, 0, "the slope on a branch that avoids the singularity");
  CHECK_MODES(lengths);
  return check::failures;
}

// Differentiates an iterative solver by the implicit function theorem.
//
// If F(u, p) = 0, then du/dp = -F_u^-1 F_p. So the gradient needs only the solution and one more
// linear solve, however many iterations the solver took. Ebb supplies the products with F_u and F_p.
#include <cmath>
#include <cstdio>
#include <ebb/ebb.hpp>
#include <vector>

namespace {

using Vector = std::vector<double>;

constexpr double tolerance = 1e-14;
constexpr double damping = 0.2;

/// A chain of stiffening springs under loads: F_i = 3 u_i - u_(i-1) - u_(i+1) + sin(u_i) / 2 - p_i.
Vector residual(const Vector& u, const Vector& load) {
  Vector f(u.size());
  for (std::size_t i = 0; i < u.size(); ++i) {
    const double neighbours = (i > 0 ? u[i - 1] : 0) + (i + 1 < u.size() ? u[i + 1] : 0);
    f[i] = (3 * u[i]) - neighbours + (std::sin(u[i]) / 2) - load[i];
  }
  return f;
}

/// Richardson's iteration for a root of `function`.
template <class Function>
Vector find_root(std::size_t size, const Function& function) {
  Vector root(size);
  for (double largest = 1; largest > tolerance;) {
    const Vector f = function(root);
    largest = 0;
    for (std::size_t i = 0; i < size; ++i) {
      root[i] -= damping * f[i];
      largest = std::fmax(largest, std::fabs(f[i]));
    }
  }
  return root;
}

Vector solve(const Vector& load) {
  return find_root(load.size(), [&](const Vector& u) { return residual(u, load); });
}

struct SolveRule {
  // F_u du + F_p dp = 0
  static auto jvp(const Vector& load, const Vector* d_load) {
    const Vector u = solve(load);
    const auto linearised = [&](const Vector& du) { return ebb::jvp(residual)(u, load, &du, d_load).tangent; };
    return std::pair(u, find_root(u.size(), linearised));
  }

  // F_u' w + du = 0, and then dp += F_p' w
  static auto primal(const Vector& load, Vector* d_load) {
    const Vector u = solve(load);
    return std::pair(u, [=](const Vector& seed) {
      Vector sum = seed;
      auto in_u = ebb::split(residual, "u").primal(u, load, &sum, nullptr).context;
      const Vector w = find_root(u.size(), [&](const Vector& guess) {
        std::copy(seed.begin(), seed.end(), sum.begin());
        in_u.propagate(guess);
        return sum;
      });
      ebb::split(residual, "load").primal(u, load, nullptr, d_load).context.propagate(w);
    });
  }
};
EBB_RULE(solve, SolveRule);

double compliance(const Vector& load) {
  const Vector u = solve(load);
  double work = 0;
  for (std::size_t i = 0; i < u.size(); ++i) work += load[i] * u[i];
  return work;
}

}  // namespace

int main() {
  const Vector load{0.5, 1, -0.25, 2, 1.5, 0.75};
  Vector gradient = ebb::zeros_like(load);
  auto [value, context] = ebb::split(compliance).primal(load, &gradient);
  context.propagate(1);
  std::printf("compliance %g, with a tape of %zu bytes; gradient", value, context.bytes());
  for (const double entry : gradient) std::printf(" %g", entry);

  const ebb::Check reverse = ebb::check_gradient(compliance)(load);
  const ebb::Check forward = ebb::check_jvp(compliance)(load);
  std::printf("\nreverse mode: %sforward mode: %s", reverse.text().c_str(), forward.text().c_str());
  return reverse && forward ? 0 : 1;
}

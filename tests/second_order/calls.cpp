// Derivatives of derivatives, through objects that hold them, run-time targets and rules.
#include <cmath>
#include <memory>
#include <vector>

#include "../support/second_order.hpp"

namespace {

struct Material {
  virtual ~Material() = default;
  [[nodiscard]] virtual double energy(double strain) const = 0;
};

struct Hardening : Material {
  [[nodiscard]] double energy(double strain) const override { return stiffness * std::cosh(strain); }
  double stiffness = 1.5;
};

struct Layered : Material {
  [[nodiscard]] double energy(double strain) const override { return strain * inner->energy(strain * strain); }
  std::unique_ptr<Material> inner = std::make_unique<Hardening>();
};

const Material* chosen = nullptr;

double made_inside(const double* x, int n) {
  std::unique_ptr<Material> material = std::make_unique<Hardening>();
  if (x[0] < 1) material = std::make_unique<Layered>();
  return material->energy(x[1]) * material->energy(x[n - 1]);
}

double made_outside(const double* x, int n) {
  double sum = 0;
  for (int i = 1; i < n; ++i) sum += chosen->energy(x[i] - x[i - 1]);
  return sum;
}

// Ebb cannot differentiate these bodies.
double cube(double x) {
  asm("mulsd %1, %0; mulsd %1, %0" : "+&x"(x) : "x"(double{x}));
  return x;
}

void square_all(const double* x, double* y, int n) {
  for (int i = 0; i < n; ++i) y[i] = cube(x[i]) / x[i];
}

struct CubeRule {
  static ebb::ValueAndTangent<double> jvp(double x, const double* dx) { return {cube(x), dx ? 3 * x * x * *dx : 0}; }
  static auto primal(double x, double* dx) {
    return std::pair(cube(x), [=](double seed) {
      if (dx) *dx += 3 * x * x * seed;
    });
  }
};
EBB_RULE(cube, CubeRule);

struct SquareRule {
  static void jvp(const double* x, double* y, int n, const double* dx, double* dy, const int* /*dn*/) {
    square_all(x, y, n);
    for (int i = 0; dy && i < n; ++i) dy[i] = dx ? 2 * x[i] * dx[i] : 0;
  }
  static auto primal(const double* x, double* y, int n, double* dx, double* dy, int* /*dn*/) {
    square_all(x, y, n);
    return [kept = std::vector<double>(x, x + n), dx, dy] {
      for (std::size_t i = 0; dy && i < kept.size(); ++i) {
        if (dx) dx[i] += 2 * kept[i] * dy[i];
        dy[i] = 0;
      }
    };
  }
  static std::array<std::size_t, 3> extents(const double* /*x*/, double* /*y*/, int n) {
    return {static_cast<std::size_t>(n), static_cast<std::size_t>(n), 0};
  }
};
EBB_RULE(square_all, SquareRule);

double ruled(const double* x, int n) {
  std::vector<double> squares(n);
  square_all(x, squares.data(), n);
  return cube(squares[1] * x[2]) + std::sin(squares[3] * squares[4]);
}

double bump(double a, double b) { return std::sin(a * b); }

void higher_orders() {
  check::near(ebb::differentiate<2>(bump, "a")(0.5, 2), -4 * std::sin(1.0), "the second derivative");
  check::near(ebb::differentiate<5>(bump, "b")(2, 0.5), 32 * std::cos(1.0), "the fifth derivative");
  check::near(ebb::differentiate<3>([](double x) { return cube(x) * x; })(2), 48, "the third, by a rule");
  check::near(ebb::differentiate<2>([](double x) { return std::pow(x, 3) + std::pow(x, 1); })(0), 0, "powers of zero");
  const auto of_a = ebb::differentiate(bump, "a");
  check::near(ebb::differentiate(of_a, ebb::wrt<1>)(0.5, 2), std::cos(1.0) - std::sin(1.0), "a mixed derivative");
}

void gradient_as_a_function() {
  const double one = 1;
  std::array<double, 2> gradient{};
  std::array<double, 2> column{};
  ebb::jvp(ebb::gradient(bump))(0.5, 2, &gradient[0], &gradient[1], &one, nullptr, &column[0], &column[1]);
  check::near(gradient[0], 2 * std::cos(1.0), "the gradient");
  check::near(column[0], -4 * std::sin(1.0), "H(0, 0)");
  check::near(column[1], std::cos(1.0) - std::sin(1.0), "H(1, 0)");

  std::array<double, 2> seeds{0, 1};
  std::array<double, 2> row{};
  ebb::gradient(ebb::gradient(bump))(0.5, 2, &gradient[0], &gradient[1], &row[0], &row[1], &seeds[0], &seeds[1]);
  check::near(row[0], (2 * std::cos(1.0)) + column[1], "the value's derivative and H(1, 0)");
}

/// The inner derivative must not take x for its own variable.
double unconfused(const double* x, int /*n*/) {
  return x[0] * ebb::differentiate([&](double y) { return (x[0] * y * y) + x[1]; })(x[2]);
}

double newton_step(const double* x, int /*n*/) {
  const auto energy = [&](const double* p) { return std::exp(p[0] * x[2]) + (p[0] * p[1] * p[1]); };
  std::array<double, 4> hessian{};
  ebb::hessian(energy, 2)(x, hessian.data());
  return x[3] / ((hessian[0] * hessian[3]) - (hessian[1] * hessian[2]));
}

}  // namespace

int main() {
  const Layered layered;
  chosen = &layered;
  CHECK_TWICE(made_inside);
  CHECK_TWICE(made_outside);
  CHECK_TWICE(ruled);
  CHECK_MODES(unconfused);
  CHECK_MODES(newton_step);
  higher_orders();
  gradient_as_a_function();
  return check::failures;
}

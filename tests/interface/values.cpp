// Derivatives as values: grad, value_and_grad, and the Hessian and Jacobian of a function of objects.
#include <array>
#include <cmath>
#include <ebb/ebb.hpp>
#include <map>
#include <string>
#include <vector>

#include "../support/expect.hpp"

namespace {

using Vector = std::vector<double>;

double product(double a, double b) { return a * a * b; }

double chain(const Vector& x) {
  double sum = 0;
  for (std::size_t i = 0; i + 1 < x.size(); ++i) sum += x[i] * x[i] * x[i + 1];
  return sum;
}

struct Model {
  std::string name;
  int power;
  float scale;
  std::array<double, 2> weights;
  std::map<int, Vector> tables;

  [[nodiscard]] double energy(const Vector& data) const {
    return scale * std::pow(weights[0], power) * (weights[1] + tables.at(7)[0]) * data[0];
  }
};

struct Polar {
  double radius;
  Vector powers;
};

Polar polar_of(const std::array<double, 2>& x, int count) {
  Polar result{std::hypot(x[0], x[1]), {}};
  for (int power = 1; power <= count; ++power) result.powers.push_back(std::pow(x[0], power));
  return result;
}

double consume(Vector& x) {
  x[0] *= x[0] * x[1];
  return x[0];
}

Vector entries_of(const ebb::DerivativeMatrix& matrix) {
  return {matrix.data(), matrix.data() + (matrix.rows() * matrix.columns())};
}

void gradients(const Model& model) {
  check::that(ebb::grad(product)(3, 5) == 30, "the first argument by default");
  check::that(ebb::grad(product, ebb::wrt<1, 0>)(3, 5) == std::tuple(9.0, 30.0), "several, in the given order");
  const auto [value, slope] = ebb::value_and_grad(chain)({1, 2, 0});
  check::that(value == 2 && slope == Vector{4, 1, 4}, "a vector");
  check::that(ebb::grad(chain)({}).empty(), "an empty vector");

  const Model found = ebb::grad(&Model::energy)(model, {2});
  check::that(found.scale == 18 && found.weights == std::array{6.0, 9.0} && found.tables.at(7) == Vector{9},
              "an object");
  check::that(ebb::grad([scale = 4.0](float x) { return scale * x * x; })(2) == 16, "a lambda of a float");
  Vector x{3, 2};
  check::that(ebb::grad(consume)(x) == Vector{12, 9} && x[0] == 18, "an argument that the function changes");
}

void matrices(const Model& model) {
  const ebb::DerivativeMatrix curvature = ebb::hessian(chain)({1, 2, 0});
  check::that(entries_of(curvature) == Vector{4, 2, 0, 2, 0, 4, 0, 4, 0} && curvature(1, 2) == 4, "a Hessian");
  check::throws([&] { return curvature(3, 0); }, "outside the matrix");
  check::that(ebb::hessian(chain)({}).rows() == 0, "an empty Hessian");
  check::that(entries_of(ebb::hessian(product, ebb::wrt<0, 1>)(3, 5)) == Vector{10, 6, 6, 0}, "two arguments");
  check::that(entries_of(ebb::hessian(consume)({3, 2})) == Vector{4, 6, 6, 0}, "each sweep has its own copy");
  check::that(entries_of(ebb::hessian(&Model::energy)(model, {2})) ==
                  Vector{0, 12, 18, 18, 12, 2, 6, 6, 18, 6, 0, 0, 18, 6, 0, 0},
              "an object's numbers count in the order of its members");
  const auto scales = [](double& x, const double& by) { return (x *= 2) * by; };
  const double three = 3;
  check::throws([&] { ebb::hessian(scales)(three, three); }, "two of them are one object");

  const ebb::DerivativeMatrix slopes = ebb::jacobian(polar_of)({3, 4}, 2);
  check::that(slopes.rows() == 3 && slopes.columns() == 2, "a Jacobian's shape");
  const Vector expected{0.6, 0.8, 1, 0, 6, 0};
  for (std::size_t i = 0; i < expected.size(); ++i) check::near(slopes.data()[i], expected[i], "a Jacobian");
}

}  // namespace

int main() {
  const Model model{"model", 2, 0.5F, {3, 0}, {{7, {1}}}};
  gradients(model);
  matrices(model);
  return check::failures;
}

// Dense and sparse Jacobians and Hessians, and the vector modes under them.
#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <vector>

#include "../support/check.hpp"

namespace {

using Vector = std::vector<double>;

Vector ramp(std::size_t n, double start = 0.5) {
  Vector x(n);
  for (std::size_t i = 0; i < n; ++i) x[i] = start + (0.37 * std::sin(1.7 * static_cast<double>(i)));
  return x;
}

template <class F>
Vector differences(const F& f, Vector x, std::size_t m) {
  constexpr double step = 1e-6;
  Vector jacobian(m * x.size());
  for (std::size_t j = 0; j < x.size(); ++j)
    for (const double sign : {1.0, -1.0}) {
      Vector y(m);
      const double kept = std::exchange(x[j], x[j] + (sign * step));
      f(x.data(), y.data());
      x[j] = kept;
      for (std::size_t i = 0; i < m; ++i) jacobian[(i * x.size()) + j] += sign * y[i] / (2 * step);
    }
  return jacobian;
}

Vector dense(const ebb::Csr& matrix) {
  Vector entries(static_cast<std::size_t>(matrix.rows) * matrix.columns);
  for (int i = 0; i < matrix.rows; ++i) {
    const auto first = matrix.column.begin() + matrix.row_start[i];
    const auto last = matrix.column.begin() + matrix.row_start[i + 1];
    check::that(std::adjacent_find(first, last, std::greater_equal<>()) == last, "sorted columns");
    for (int k = matrix.row_start[i]; k < matrix.row_start[i + 1]; ++k)
      entries[(i * matrix.columns) + matrix.column[k]] = matrix.value[k];
  }
  return entries;
}

void same(const Vector& got, const Vector& expected, double tolerance, int line = __builtin_LINE()) {
  check::that(got.size() == expected.size(), "the same size", line);
  for (std::size_t i = 0; i < got.size(); ++i) check::near(got[i], expected[i], "an entry", tolerance, line);
}

/// Returns the number of entries in the pattern.
template <class F>
std::size_t check_jacobians(const F& f, std::size_t n, std::size_t m, int line = __builtin_LINE()) {
  const Vector x = ramp(n);
  Vector entries(n * m, -1);
  ebb::jacobian(f, n, m)(x.data(), entries.data());
  same(entries, differences(f, x, m), 1e-6, line);
  auto sparse = ebb::sparse_jacobian(f, n, m);
  same(dense(sparse(x.data())), entries, 1e-12, line);
  same(dense(sparse(x.data())), entries, 1e-12, line);
  return sparse(x.data()).value.size();
}

template <class F>
std::size_t check_hessians(const F& f, std::size_t n, int line = __builtin_LINE()) {
  const Vector x = ramp(n);
  Vector entries(n * n, -1);
  ebb::hessian(f, n)(x.data(), entries.data());
  same(entries, differences(ebb::gradient(f), x, n), 1e-6, line);
  Vector diagonal(n, -1);
  Vector product(n, -1);
  ebb::hessian_diagonal(f, n)(x.data(), diagonal.data());
  ebb::hvp(f, n)(x.data(), x.data(), product.data());
  for (std::size_t i = 0; i < n; ++i) {
    check::near(diagonal[i], entries[(i * n) + i], "the diagonal", 1e-12, line);
    check::near(product[i], std::inner_product(x.begin(), x.end(), &entries[i * n], 0.0), "H v", 1e-12, line);
  }
  auto sparse = ebb::sparse_hessian(f, n);
  same(dense(sparse(x.data())), entries, 1e-12, line);
  return sparse(x.data()).value.size();
}

struct Link {
  virtual ~Link() = default;
  [[nodiscard]] virtual double force(double a, double b) const = 0;
};

struct Cubic : Link {
  [[nodiscard]] double force(double a, double b) const override { return (a * a * a) + b; }
};

double softplus(double x) { return std::log1p(std::exp(x)); }

struct SoftplusRule {
  static ebb::ValueAndTangent<double> jvp(double x, const double* dx) {
    return {softplus(x), dx ? *dx / (1 + std::exp(-x)) : 0};
  }
  static auto primal(double x, double* dx) {
    return std::pair(softplus(x), [=](double seed) {
      if (dx) *dx += seed / (1 + std::exp(-x));
    });
  }
};
EBB_RULE(softplus, SoftplusRule);

struct Cell {
  int id;
  float weight;
  double value;
};

double recursive_product(const double* x, std::size_t n) {
  return n == 1 ? x[0] : recursive_product(x, n / 2) * recursive_product(x + (n / 2), n - (n / 2));
}

void jacobians() {
  constexpr std::size_t n = 41;
  for (const std::size_t m : {std::size_t{1}, std::size_t{5}, n - 2}) {  // reverse mode, then forward
    const auto through_memory = [m](const double* x, double* y) {
      Vector u(x, x + n);
      std::vector<Cell> cells;
      cells.reserve(1);
      for (std::size_t i = 0; i < n; ++i) cells.push_back({static_cast<int>(i), 2, u[i] * u[i]});
      std::copy(u.begin() + 1, u.end(), u.begin());
      for (std::size_t i = 0; i < m; ++i)
        y[i] += (cells[i].weight * cells[i].value * u[i]) + recursive_product(x + i, 3);
    };
    check::that(check_jacobians(through_memory, n, m) == 3 * m, "three entries a row");

    Vector workspace(n);
    const auto by_address = [&workspace, m](const double* x, double* y) {
      std::map<std::size_t, double> bins;
      std::copy_n(x, n, workspace.begin());
      for (std::size_t i = 0; i < n; ++i) bins[i / 2] += std::sin(workspace[i]);
      for (std::size_t i = 0; i < m; ++i) y[i] = bins[i / 2] * workspace[i];
    };
    check::that(check_jacobians(by_address, n, m) == 2 * m, "two entries a row");

    const Cubic cubic;
    const Link* link = &cubic;
    const auto foreign = [link, m](const double* x, double* y) {
      for (std::size_t i = 0; i < m; ++i) y[i] = link->force(x[i], softplus(x[i + 2]));
    };
    check::that(check_jacobians(foreign, n, m) == 2 * m, "two entries a row");
  }
  check_jacobians([](const double* /*x*/, double* y) { y[1] = 3; }, 2, 2);
  check_jacobians([](const double* /*x*/, double* /*y*/) {}, 0, 0);
  check::throws([] { ebb::jacobian([](const double* x, double* y) { *y = *x; }, -1, 1); }, "must lie between");
}

void hessians() {
  constexpr std::size_t n = 30;
  const auto chain = [](const double* x) {
    double sum = 0;
    for (std::size_t i = 1; i < n; ++i) sum += (x[i] * x[i - 1]) + (3 * std::fabs(x[i]));
    return sum;
  };
  check::that(check_hessians(chain, n) == 2 * (n - 1), "no diagonal");
  const auto arrow = [](const double* x) {
    Vector terms(n);
    for (std::size_t i = 1; i < n; ++i) terms[i] = softplus(x[i]) / x[0];
    return std::accumulate(terms.begin(), terms.end(), 0.0);
  };
  check::that(check_hessians(arrow, n) == (3 * n) - 2, "an arrow");
  check_hessians([](const double* x) { return std::log(recursive_product(x, 6) + 1); }, 6);
}

void patterns() {
  const auto switching = [](const double* x, double* y) {
    y[0] = x[0] * x[1];
    y[1] = 1e10 * x[3];
    if (x[0] > 1) y[1] += 1e-30 * std::exp(x[2]);
    y[2] = x[static_cast<int>(x[3])];
    y[3] = static_cast<float>(std::fmax(x[0], x[1]));
  };
  auto sparse = ebb::sparse_jacobian(switching, 4, 4);
  const auto at = [&](const Vector& x, bool changes, std::size_t entries, int line = __builtin_LINE()) {
    Vector expected(16);
    ebb::jacobian(switching, 4, 4)(x.data(), expected.data());
    const ebb::Csr& found = sparse(x.data());
    check::that(dense(found) == expected, "the same matrix", line);
    check::that(found.pattern_changed == changes && found.value.size() == entries, "the expected pattern", line);
  };
  at({0, 0, 1, 0.5}, true, 6);
  at({0.5, 3, 1, 0.5}, false, 6);
  at({2, 1, 1, 0.5}, true, 7);
  at({0, 1, 1, 2.5}, true, 8);
  at({2, 1, 1, 2.5}, false, 8);
  auto copy = sparse;
  check::that(copy(Vector{0, 0, 1, 0.5}.data()).value.size() == 8, "a copy keeps the pattern");
}

void dense_rows_and_columns() {
  constexpr std::size_t n = 200'000;  // quadratic work would not end
  const Vector x = ramp(n);
  auto jacobian = ebb::sparse_jacobian(
      [](const double* p, double* y) {
        double state = p[0];
        for (std::size_t i = 1; i < n; ++i) {
          state += 1e-6 * std::sin(state);
          y[i] = p[i] * state;
          y[0] += p[i] * p[i];
        }
      },
      n, n);
  const ebb::Csr& first = jacobian(x.data());
  check::that(first.value.size() == 3 * (n - 1) && jacobian.colours() == 3, "few colours");
  check::near(first.value[7], 2 * x[8], "the dense row");

  auto hessian = ebb::sparse_hessian(
      [](const double* p) {
        double sum = 0;
        for (std::size_t i = 1; i < n; ++i) sum += p[0] * p[i] * p[i];
        return sum;
      },
      n);
  const ebb::Csr& second = hessian(x.data());
  check::that(second.value.size() == 3 * (n - 1) && hessian.colours() == 2, "few colours");
  check::near(second.value[7], 2 * x[8], "the dense row");
}

int calls = 0;

double weighted(double a, const Vector& v, const float* w, int n) {
  ++calls;
  double sum = 0;
  for (int i = 0; i < n; ++i) sum += std::sin(a * v[i]) * w[i];
  return sum;
}

void rotate(std::array<double, 2>& p, double angle) {
  p = {(p[0] * std::cos(angle)) - (p[1] * std::sin(angle)), (p[0] * std::sin(angle)) + (p[1] * std::cos(angle))};
}

void lanes() {
  using Four = ebb::Lanes<double, 4>;
  const Vector v{0.5, 2};
  const float w[] = {3, 4};
  double da = 0;
  Vector dv(2);
  float dw[2] = {};
  const double value = ebb::gradient(weighted)(0.7, v, w, 2, &da, &dv, dw, nullptr);

  calls = 0;
  const Four ta{1, 0, 0, 0};
  const std::vector<Four> tv{{0, 1, 0, 0}, {0, 0, 1, 0}};
  const ebb::Lanes<float, 4> tw[] = {{0, 0, 0, 1}, {}};
  const auto [y, dy] = ebb::vector_jvp<4>(weighted)(0.7, v, w, 2, &ta, &tv, tw, nullptr);
  same({y, dy[0], dy[1], dy[2], dy[3]}, {value, da, dv[0], dv[1], dw[0]}, 1e-7);

  Four wide_a{};
  std::vector<Four> wide_v(2);
  ebb::vector_gradient<4>(weighted, "a, v")(0.7, v, w, 2, &wide_a, &wide_v, nullptr, nullptr, {1, 2, 0, -1});
  same({wide_a[0], wide_a[1], wide_a[2], wide_v[1][3]}, {da, 2 * da, 0, -dv[1]}, 1e-12);
  check::that(calls == 2, "one primal for each");

  std::array<double, 2> p{1, 0};
  std::array<ebb::Lanes<double, 2>, 2> seeds{{{1, 0}, {0, 1}}};
  ebb::Lanes<double, 2> angle{};
  ebb::vector_gradient<2>(rotate)(p, 0.3, &seeds, &angle);
  same({angle[0], angle[1], seeds[0][1]}, {-p[1], p[0], std::sin(0.3)}, 1e-12);
  wide_v.resize(1);
  check::throws([&] { ebb::vector_jvp<4>(weighted)(0.7, v, w, 2, &ta, &wide_v, tw, nullptr); }, "another size");
}

}  // namespace

int main() {
  jacobians();
  hessians();
  patterns();
  dense_rows_and_columns();
  lanes();
  return check::failures;
}

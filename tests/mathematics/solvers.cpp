// Iterations that stop before their derivatives have converged: the user's own with one more line, and Eigen's.
// flags: -O1
#include <Eigen/IterativeLinearSolvers>
#include <array>
#include <cmath>

#include "points.hpp"

namespace {

double warm_newton(const double* x) {
  const auto residual = [&](double r) { return (r * r * r) + (x[1] * r) - x[0]; };
  double r = 1;
  while (std::fabs(residual(r)) > 1e-14) r -= residual(r) / ((3 * r * r) + x[1]);
  return ebb::root(residual, r);
}

double bare_newton(const double* x) {
  double r = 1;
  while (std::fabs((r * r) - x[0]) > 1e-14) r -= ((r * r) - x[0]) / (2 * r);
  return r;
}

double newton_with_break(const double* x) {
  double r = 1;
  for (int step = 0; step < 50; ++step) {
    const double residual = (r * r) - x[0];
    if (std::fabs(residual) < 1e-14) break;
    r -= residual / (2 * r);
  }
  return r;
}

double truncated_series(const double* x) {
  double sum = 1;
  double term = 1;
  for (int k = 1; k < 50; ++k) {
    term *= x[0] / k;
    if (std::fabs(term) < 1e-17) break;
    sum += term;
  }
  return sum;
}

/// Its bound is a part of the model, so the first value is a result like any other.
double until_threshold(const double* x) {
  double level = 1;
  while (std::fabs(level * x[0]) > 3) level *= x[1];
  return level;
}

double bare_bisection(const double* x) {
  double low = 0;
  double high = 5;
  for (int step = 0; step < 60; ++step) {
    const double middle = (low + high) / 2;
    (middle * middle < x[0] ? low : high) = middle;
  }
  return low;
}

double bisection(const double* x) {
  return ebb::root([&](double r) { return (r * r) - x[0]; }, bare_bisection(x));
}

double polished_bisection(const double* x) {
  const double r = bare_bisection(x);
  return r - (((r * r) - x[0]) / (2 * r));
}

double double_root(const double* x) {
  return ebb::root([&](double r) { return (r * r) - x[0]; }, std::sqrt(x[0]));
}

using Pair = std::array<double, 2>;

double contraction(const double* x) {
  const auto step = [&](const Pair& u) { return Pair{x[0] * std::cos(u[1]) / 3, std::sin(u[0] + x[1]) / 2}; };
  Pair u{};
  for (int i = 0; i < 100 && step(u) != u; ++i) u = step(u);
  u = ebb::fixed_point(step, u);
  return u[0] + (2 * u[1]);
}

using Field = std::vector<double>;

/// The first row has a zero on its diagonal, so the Jacobian needs pivoting.
Field advect(const Field& u, double rate) { return {u[1], u[0] + (rate * u[1]), (2 * u[2]) - u[1]}; }

EBB_CONSTANT Field substitute(const Field& b, double rate) { return {b[1] - (rate * b[0]), b[0], (b[2] + b[0]) / 2}; }

double own_linear_solver(const double* x) {
  const Field b(x, x + 3);
  const Field u = ebb::linear_solve([&](const Field& at) { return advect(at, x[3]); }, b, substitute(b, x[3]));
  return u[0] + (u[0] * u[2]);
}

double singular_system(const double* x) {
  return ebb::root([&](const Pair& u) { return Pair{u[0] + u[1] - x[0], (2 * (u[0] + u[1])) - (2 * x[0])}; },
                   Pair{x[0], 0})[0];
}

double picard(const double* x) {
  double y = 0;
  for (double old = 1; std::fabs(y - old) > 1e-14;) y = x[0] + (0.5 * std::sin(old = y));
  return y;
}

/// This is Newton's method, so one step from the solution is enough.
double heron(const double* x) {
  double y = 1;
  for (double old = 0; std::fabs(y - old) > 1e-14;) {
    old = y;
    y = (y + (x[0] / y)) / 2;
  }
  return y;
}

int unknowns = 3;

Field diffuse(const Field& u) {
  Field flux(unknowns);
  for (int i = 0; i < unknowns; ++i) flux[i] = (3 * u[i]) - (i > 0 ? u[i - 1] : 0) - (i + 1 < unknowns ? u[i + 1] : 0);
  return flux;
}

double dot(const Field& a, const Field& b) {
  double sum = 0;
  for (int i = 0; i < unknowns; ++i) sum += a[i] * b[i];
  return sum;
}

template <bool HasRemedy>
double conjugate_gradients(const double* x) {
  const Field load(x, x + unknowns);
  Field u(unknowns);
  Field r = load;
  Field p = load;
  for (double square = dot(r, r); square > 1e-26;) {
    const Field q = diffuse(p);
    const double step = square / dot(p, q);
    for (int i = 0; i < unknowns; ++i) {
      u[i] += step * p[i];
      r[i] -= step * q[i];
    }
    const double before = std::exchange(square, dot(r, r));
    for (int i = 0; i < unknowns; ++i) p[i] = r[i] + (square / before * p[i]);
  }
  return HasRemedy ? ebb::linear_solve([](const Field& at) { return diffuse(at); }, load, u)[1] : u[1];
}

double jacobi(const double* x) {
  Field u(unknowns);
  for (int sweep = 0; sweep < 1000; ++sweep) {
    const Field flux = diffuse(u);
    double largest = 0;
    for (int i = 0; i < unknowns; ++i) {
      u[i] += (x[i] - flux[i]) / 3;
      largest = std::max(largest, std::fabs(x[i] - flux[i]));
    }
    if (largest < 1e-14) break;
  }
  return u[1];
}

double newton_by_entries(const double* x) {
  Field u(unknowns);
  for (int step = 0; step < 50; ++step) {
    double square = 0;
    for (int i = 0; i < unknowns; ++i) {
      const double residual = u[i] + (u[i] * u[i] * u[i]) - x[i];
      square += residual * residual;
      u[i] -= residual / (1 + (3 * u[i] * u[i]));
    }
    if (std::sqrt(square) < 1e-12) break;
  }
  return u[0] + (2 * u[1]);
}

/// The bound is the loop's own variable.
double until_smaller(const double* x) {
  double bound = 0;
  for (int i = 0; i < unknowns; ++i) {
    if (std::fabs(x[i]) < bound) return bound * bound;
    bound += 0.1 * x[i];
  }
  return bound;
}

double complex_system(const double* x) {
  using Complex = std::complex<double>;
  Eigen::MatrixXcd a(2, 2);
  a << Complex(3, x[0]), 0, Complex(x[1], 1), 2;
  Eigen::BiCGSTAB<Eigen::MatrixXcd> solver(a);
  solver.setTolerance(1e-14);
  const Eigen::VectorXcd u = solver.solve(Eigen::VectorXcd::Constant(2, Complex(x[2], x[3])).eval());
  return u[1].real() + (2 * u[0].imag());
}

template <class Solver>
double iterated(const double* x) {
  Eigen::SparseMatrix<double> a(4, 4);
  for (int i = 0; i < 4; ++i) {
    if (i > 0) a.insert(i - 1, i) = -0.5;
    a.insert(i, i) = 2 + (i * x[4]);
    if (i < 3) a.insert(i + 1, i) = x[4] - 1;
  }
  Solver solver(a);
  solver.setTolerance(1e-14);
  const Eigen::VectorXd u = solver.solve(Eigen::VectorXd(Eigen::Map<const Eigen::VectorXd>(x, 4)));
  return u[0];
}

}  // namespace

int main() {
  CHECK_ALL(warm_newton, {2, 1}, {3, 1});
  CHECK_ERROR(bare_newton, "first guess", {1});
  CHECK_ERROR(newton_with_break, "first guess", {1});
  CHECK_ERROR(truncated_series, "first guess", {0});
  CHECK_SLOPES(truncated_series, {0.5});
  CHECK_SLOPES(bare_newton, {2});
  CHECK_SLOPES(newton_with_break, {2});
  CHECK_SLOPES(until_threshold, {1, 0.5}, {5, 0.5});
  CHECK_ERROR(bare_bisection, "ebb::root", {4});
  CHECK_SLOPES(polished_bisection, {4}, {3.3});
  CHECK_ALL(bisection, {4}, {3.3});
  CHECK_ERROR(double_root, "singular", {0});
  CHECK_ALL(contraction, {0, 0}, {1, 0.5});
  CHECK_ALL(own_linear_solver, {0, 0, 0, 0}, {1, 2, 3, 0.5});
  CHECK_ERROR(singular_system, "singular", {1});
  CHECK_ERROR(picard, "starts at its solution", {0});
  CHECK_SLOPES(picard, {1});
  CHECK_SLOPES(heron, {1}, {2});
  CHECK_ERROR(conjugate_gradients<false>, "starts at its solution", {0, 0, 0});
  CHECK_SLOPES(conjugate_gradients<false>, {1, 3, 4});
  CHECK_SLOPES(conjugate_gradients<true>, {0, 0, 0}, {1, 1, 1});
  CHECK_ERROR(jacobi, "starts at its solution", {0, 0, 0});
  CHECK_SLOPES(jacobi, {1, 3, 4});
  CHECK_SLOPES(newton_by_entries, {0, 0, 0});
  CHECK_SLOPES(until_smaller, {5, 0.1, 1});
  CHECK_SLOPES(complex_system, {0, 0, 0, 0}, {1, 2, 3, 4});
  CHECK_ALL(iterated<Eigen::ConjugateGradient<Eigen::SparseMatrix<double>>>, {1, 1, 1, 1, 0}, {0, 0, 0, 0, 0.25});
  CHECK_SLOPES(iterated<Eigen::BiCGSTAB<Eigen::SparseMatrix<double>>>, {1, 1, 1, 1, 0}, {0, 0, 0, 0, 0.25});
  return check::failures;
}

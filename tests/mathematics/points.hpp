// Checks a function of an array at chosen points, where a library or the function itself may take a short cut.
#pragma once

#include <ebb/ebb.hpp>
#include <vector>

#include "../support/expect.hpp"

namespace check {

using Point = std::vector<double>;
using Points = std::vector<Point>;

/// Extrapolated central differences in entry `i`. The steps are wide, so that no point is special in the same way.
template <class Function>
double difference(const Function& f, Point x, std::size_t i) {
  constexpr double step = 0x1p-11;
  const double at = x[i];
  const auto quotient = [&](double h) {
    x[i] = at + h;
    const double above = f(x.data());
    x[i] = at - h;
    return (above - f(x.data())) / (2 * h);
  };
  return ((4 * quotient(step)) - quotient(2 * step)) / 3;
}

inline void agrees_at(double found, double expected, const char* what, const char* name, const Point& x, std::size_t i,
                      int line) {
  if (std::fabs(found - expected) <= 2e-7 * (1 + std::fabs(expected))) return;
  std::printf("line %d: %s of %s, entry %zu, is %.12g and not %.12g at", line, what, name, i, found, expected);
  for (const double entry : x) std::printf(" %g", entry);
  std::puts("");
  failures = 1;
}

template <class Function, class Gradient, class Jvp, class Split>
void slopes(const char* name, Function f, Gradient gradient, Jvp jvp, Split split, const Points& points, int line) {
  for (const Point& x : points) {
    Point reverse(x.size());
    Point later(x.size());
    near(gradient(x.data(), reverse.data()), f(x.data()), name, 1e-13, line);
    split.primal(x.data(), later.data()).context.propagate(1);
    for (std::size_t i = 0; i < x.size(); ++i) {
      Point direction(x.size());
      direction[i] = 1;
      const double expected = difference(f, x, i);
      agrees_at(reverse[i], expected, "the gradient", name, x, i, line);
      agrees_at(later[i], expected, "the split gradient", name, x, i, line);
      agrees_at(jvp(x.data(), direction.data()).tangent, expected, "the tangent", name, x, i, line);
    }
  }
}

/// Compares the sparse Hessian, and so its pattern too, with differences of the gradient.
template <class Gradient>
void curvatures(const char* name, Gradient gradient, const ebb::SparseMatrix& hessian, const Points& points, int line) {
  for (const Point& x : points) {
    ebb::SparseMatrix fresh = hessian;
    const ebb::Csr& matrix = fresh(x.data());
    for (std::size_t row = 0; row < x.size(); ++row) {
      Point found(x.size());
      for (int k = matrix.row_start[row]; k < matrix.row_start[row + 1]; ++k) found[matrix.column[k]] = matrix.value[k];
      const auto slope = [&](const double* at) {
        Point all(x.size());
        gradient(at, all.data());
        return all[row];
      };
      for (std::size_t i = 0; i < x.size(); ++i)
        agrees_at(found[i], difference(slope, x, i), "the Hessian", name, x, (row * x.size()) + i, line);
    }
  }
}

/// Each error must have these words, and name a line of the test.
template <class Gradient, class Jvp>
void errors(Gradient gradient, Jvp jvp, const char* words, const Point& x, int line) {
  Point other(x.size(), 1);
  for (const char* part : {words, ".cpp:"}) {
    throws([&] { gradient(x.data(), other.data()); }, part, line);
    throws([&] { jvp(x.data(), other.data()); }, part, line);
  }
}

}  // namespace check

#define CHECK_SLOPES(f, ...) check::slopes(#f, f, ebb::gradient(f), ebb::jvp(f), ebb::split(f), {__VA_ARGS__}, __LINE__)
#define CHECK_ALL(f, ...)                                                                                     \
  (CHECK_SLOPES(f, __VA_ARGS__),                                                                              \
   check::curvatures(#f, ebb::gradient(f), ebb::sparse_hessian(f, check::Points{__VA_ARGS__}.front().size()), \
                     {__VA_ARGS__}, __LINE__))
#define CHECK_ERROR(f, words, ...) check::errors(ebb::gradient(f), ebb::jvp(f), words, __VA_ARGS__, __LINE__)

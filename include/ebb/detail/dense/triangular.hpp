// Differentiates solves with a triangular matrix. Unlike a library's solves, these never skip a zero entry.
#pragma once

#include <ebb/detail/dense/product.hpp>

namespace ebb::detail::dense {

/// x = t^-1 x, one column of x at a time.
template <class T>
void substitute(View<const T> t, Triangle triangle, View<T> x) {
  const Index n = t.rows;
  for (Index column = 0; column < x.columns; ++column)
    for (Index step = 0; step < n; ++step) {
      const Index j = triangle.is_lower ? step : n - 1 - step;
      const T found = triangle.diagonal == Triangle::Diagonal::stored ? x(j, column) / t(j, j) : x(j, column);
      x(j, column) = found;
      const Index end = triangle.is_lower ? n : j;
      for (Index i = triangle.is_lower ? j + 1 : 0; i < end; ++i) x(i, column) -= t(i, j) * found;
    }
}

/// x = t^-1 x for one column, by dot products, which suits a t with contiguous rows.
template <class T>
void substitute_by_rows(View<const T> t, Triangle triangle, View<T> x) {
  EBB_DETAIL_ANY_ORDER
  const Index n = t.rows;
  for (Index step = 0; step < n; ++step) {
    const Index i = triangle.is_lower ? step : n - 1 - step;
    const Index end = triangle.is_lower ? i : n;
    T sum = x(i, 0);
    for (Index j = triangle.is_lower ? 0 : i + 1; j < end; ++j) sum -= t(i, j) * x(j, 0);
    x(i, 0) = triangle.diagonal == Triangle::Diagonal::stored ? sum / t(i, i) : sum;
  }
}

/// x = t^-1 x for a t of at most `Most` rows. It takes several columns at once, in SIMD lanes.
template <Index Most, class T>
void substitute_in_lanes(View<const T> t, Triangle triangle, View<T> x) {
  constexpr Index lanes = 8;
  const Index n = t.rows;
  T inverses[Most];
  for (Index i = 0; i < n; ++i) inverses[i] = triangle.diagonal == Triangle::Diagonal::stored ? 1 / t(i, i) : 1;
  for (Index first = 0; first < x.columns; first += lanes) {
    const Index last = std::min(lanes, x.columns - first) - 1;
    std::array<T, lanes> rows[Most];
    for (Index step = 0; step < n; ++step) {
      const Index i = triangle.is_lower ? step : n - 1 - step;
      const Index end = triangle.is_lower ? i : n;
      std::array<T, lanes> row;
      for (Index lane = 0; lane < lanes; ++lane) row[lane] = x(i, first + std::min(lane, last));
      for (Index j = triangle.is_lower ? 0 : i + 1; j < end; ++j)
        for (Index lane = 0; lane < lanes; ++lane) row[lane] -= t(i, j) * rows[j][lane];
      for (Index lane = 0; lane < lanes; ++lane) rows[i][lane] = row[lane] * inverses[i];
      for (Index lane = 0; lane <= last; ++lane) x(i, first + lane) = rows[i][lane];
    }
  }
}

/// x = t^-1 x, by recursion on halves, so that most of the work is in matrix products.
template <class T>
void solve(Kernel<T> kernel, ConstView<T> t, Triangle triangle, View<T> x) {
  constexpr Index smallest = 16;
  const Index n = t.rows;
  if (x.columns == 1) return t.down <= t.across ? substitute(t, triangle, x) : substitute_by_rows(t, triangle, x);
  if (n <= smallest) return substitute_in_lanes<smallest>(t, triangle, x);
  const Index h = ((n / 2) + 7) & ~Index{7};
  const auto [first, second] = triangle.is_lower ? std::pair(Index{0}, h) : std::pair(n - h, Index{0});
  const View<T> known = x.block(first, 0, h, x.columns);
  const View<T> rest = x.block(second, 0, n - h, x.columns);
  solve(kernel, t.block(first, first, h, h), triangle, known);
  multiply(kernel, -1, t.block(second, first, n - h, h), known, rest);
  solve(kernel, t.block(second, second, n - h, n - h), triangle, rest);
}

/// Turns dB into dX = T^-1 (dB - dT X).
template <class T>
void solve_tangent(Kernel<T> kernel, ConstView<T> t, Triangle triangle, ConstView<T> x, ConstView<T> dt, View<T> dx) {
  if (dt.data && x.columns == 1) {
    triangle.for_each(dt, [&](Index i, Index j) { dx(i, 0) -= dt(i, j) * x(j, 0); });
  } else if (dt.data) {
    const bool is_stored = triangle.diagonal == Triangle::Diagonal::stored;
    multiply(kernel, -1,
             triangle_of<T>(dt, {triangle.is_lower, is_stored ? triangle.diagonal : Triangle::Diagonal::zeros}).view(),
             x, dx);
  }
  if (!is_zero(dx)) solve(kernel, t, triangle, dx);
}

/// Reverses X = T^-1 B. It overwrites the adjoint dX with dB = T'^-1 dX, and then does dT -= dB X'.
template <class T>
void solve_adjoint(Kernel<T> kernel, ConstView<T> t, Triangle triangle, ConstView<T> x, View<T> dt, View<T> dx) {
  if (is_zero(dx)) return;
  solve(kernel, t.transposed(), triangle.transposed_if(true), dx);
  if (!dt.data) return;
  const bool has_diagonal = triangle.diagonal == Triangle::Diagonal::stored;
  if (triangle.is_lower) return multiply_into_lower(kernel, -1, dx, x.transposed(), dt, has_diagonal);
  multiply_into_lower(kernel, -1, x, dx.transposed(), dt.transposed(), has_diagonal);
}

/// The routine for X = T^-1 B, which overwrites B.
template <class T>
struct TriangularSolve {
  Kernel<T> kernel;
  Layout matrix;
  Triangle triangle;
  Layout load;

  void plain(const T* t, T* x) const { solve(kernel, view(matrix, t), triangle, view(load, x)); }
  void general(const T* t, T* x) const { substitute(view(matrix, t), triangle, view(load, x)); }

  void forward(Operand<const T> t, Operand<T> x) const {
    plain(t.data, x.data);
    solve_tangent(kernel, view(matrix, t.data), triangle, view(load, x.data), view(matrix, t.derivative),
                  view(load, x.derivative));
  }

  auto primal(Arena& tape, Operand<const T> t, Operand<T> x) const {
    plain(t.data, x.data);
    return [*this, x = keep(tape, load, x, t.derivative != nullptr), t = keep(tape, matrix, t)](T* dt, T* dx) {
      solve_adjoint(kernel, t, triangle, x, view(matrix, dt), view(load, dx));
    };
  }
};

/// x = t^-1 x, for stand-ins.
template <class T>
void solve_triangular(Kernel<T> kernel, ConstView<T> t, Triangle triangle, View<T> x) {
  run_routine(TriangularSolve<T>{kernel, t, triangle, x}, t.entries(), x.entries());
}

}  // namespace ebb::detail::dense

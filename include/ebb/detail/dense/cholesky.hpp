// Differentiates the Cholesky factorisation A = L L', computed in the lower triangle of A by recursion on halves:
//
//   L11 = chol(A11)      L21 = A21 L11'^-1      L22 = chol(A22 - L21 L21')
//
// The tangent and the adjoint follow those three steps, forwards and backwards, and so cost two factorisations each.
#pragma once

#include <cmath>
#include <ebb/detail/dense/triangular.hpp>

namespace ebb::detail::dense {

/// The four blocks of a matrix that is split after its first `h` rows and columns.
template <class T>
struct Quarters {
  Quarters(View<T> a, Index h)
      : first(a.block(0, 0, h, h)),
        below(a.block(h, 0, a.rows - h, h)),
        beside(a.block(0, h, h, a.columns - h)),
        last(a.block(h, h, a.rows - h, a.columns - h)) {}

  View<T> first;
  View<T> below;
  View<T> beside;
  View<T> last;
};

template <class T>
struct Cholesky {
  Kernel<T> kernel;
  Layout layout;

  /// `failure` becomes the index of the first pivot that is not positive, or -1.
  void plain(T* a, Index* failure) const { *failure = factorise(view(layout, a)); }
  void general(T* a, Index* failure) const { *failure = eliminate(view(layout, a)); }

  void forward(Operand<T> a, Operand<Index> failure) const {
    plain(a.data, failure.data);
    *failure.data < 0 ? tangent(view(layout, a.data), view(layout, a.derivative)) : spoil(view(layout, a.derivative));
  }

  auto primal(Arena& tape, Operand<T> a, Operand<Index> failure) const {
    plain(a.data, failure.data);
    return [*this, l = keep(tape, layout, a), has_failed = *failure.data >= 0](T* da, Index* /*none*/) {
      const View<T> d = view(layout, da);
      bool is_used = false;
      if (has_failed) lower.for_each(d, [&](Index i, Index j) { is_used |= d(i, j) != 0; });
      if (is_used) spoil(d);
      if (!has_failed && !is_zero(d)) adjoint(l, d);
    };
  }

 private:
  static constexpr Index smallest = 16;
  static constexpr Triangle lower{true};

  static Index half(Index n) { return ((n / 2) + 7) & ~Index{7}; }

  /// Sets the derivative to NaN, because the result of a failed factorisation has no meaning.
  static void spoil(View<T> d) {
    lower.for_each(d, [&](Index i, Index j) { d(i, j) = std::numeric_limits<T>::quiet_NaN(); });
  }

  static Index eliminate(View<T> a) {
    for (Index j = 0; j < a.rows; ++j) {
      if (a(j, j) <= 0) return j;
      const T pivot = a(j, j) = std::sqrt(a(j, j));
      for (Index i = j + 1; i < a.rows; ++i) a(i, j) /= pivot;
      for (Index k = j + 1; k < a.rows; ++k) {
        const T factor = a(k, j);
        for (Index i = k; i < a.rows; ++i) a(i, k) -= a(i, j) * factor;
      }
    }
    return -1;
  }

  [[nodiscard]] Index factorise(View<T> whole) const {
    if (whole.rows <= smallest) return eliminate(whole);
    const Quarters<T> a(whole, half(whole.rows));
    if (const Index failure = factorise(a.first); failure >= 0) return failure;
    solve(kernel, a.first, lower, a.below.transposed());
    multiply_into_lower(kernel, -1, a.below, a.below.transposed(), a.last);
    const Index failure = factorise(a.last);
    return failure < 0 ? failure : a.first.rows + failure;
  }

  static void small_tangent(View<const T> l, View<T> d) {
    for (Index j = 0; j < l.rows; ++j) {
      d(j, j) /= 2 * l(j, j);
      for (Index i = j + 1; i < l.rows; ++i) d(i, j) = (d(i, j) - (l(i, j) * d(j, j))) / l(j, j);
      for (Index k = j + 1; k < l.rows; ++k)
        for (Index i = k; i < l.rows; ++i) d(i, k) -= (d(i, j) * l(k, j)) + (l(i, j) * d(k, j));
    }
  }

  void tangent(View<const T> factor, View<T> whole) const {
    if (whole.rows <= smallest) return small_tangent(factor, whole);
    const Quarters<const T> l(factor, half(whole.rows));
    const Quarters<T> d(whole, half(whole.rows));
    tangent(l.first, d.first);
    solve_tangent(kernel, l.first, lower, l.below.transposed(), d.first, d.below.transposed());
    multiply_into_lower(kernel, -1, d.below, l.below.transposed(), d.last);
    multiply_into_lower(kernel, -1, l.below, d.below.transposed(), d.last);
    tangent(l.last, d.last);
  }

  static void small_adjoint(View<const T> l, View<T> d) {
    for (Index j = l.rows - 1; j >= 0; --j) {
      for (Index k = j + 1; k < l.rows; ++k) {
        T sum = 0;
        for (Index i = k; i < l.rows; ++i) {
          d(i, j) -= d(i, k) * l(k, j);
          sum += d(i, k) * l(i, j);
        }
        d(k, j) -= sum;
      }
      for (Index i = j + 1; i < l.rows; ++i) d(j, j) -= (d(i, j) /= l(j, j)) * l(i, j);
      d(j, j) /= 2 * l(j, j);
    }
  }

  void adjoint(View<const T> factor, View<T> whole) const {
    if (whole.rows <= smallest) return small_adjoint(factor, whole);
    const Quarters<const T> l(factor, half(whole.rows));
    const Quarters<T> d(whole, half(whole.rows));
    adjoint(l.last, d.last);
    Matrix<T> both = symmetric_from<T>(d.last, true);
    for (Index i = 0; i < d.last.rows; ++i) both(i, i) *= 2;
    multiply(kernel, -1, both.view(), l.below, d.below);
    solve_adjoint(kernel, l.first, lower, l.below.transposed(), d.first, d.below.transposed());
    adjoint(l.first, d.first);
  }
};

/// Factorises `a` in place, for stand-ins. Returns the index of the first pivot that is not positive, or -1.
template <class T>
Index factorise_by_cholesky(Kernel<T> kernel, View<T> a) {
  Index failure = -1;
  run_routine(Cholesky<T>{kernel, a}, a.entries(), Entries<Index>{&failure, 1});
  return failure;
}

}  // namespace ebb::detail::dense

// Computes the factorisation A = Q R by reflections I - tau v v', stored as LAPACK stores it: each v starts with a 1,
// and the rest of it lies below the diagonal. Ebb differentiates these loops.
#pragma once

#include <cmath>
#include <ebb/detail/dense/matrix_view.hpp>
#include <ebb/detail/maths/formulas.hpp>

namespace ebb::detail::dense {

/// Applies the reflection in column j of `factors` to the columns of c.
template <class T>
void reflect(ConstView<T> factors, Index j, T tau, View<T> c) {
  EBB_DETAIL_ANY_ORDER
  for (Index k = 0; k < c.columns; ++k) {
    T sum = c(j, k);
    for (Index i = j + 1; i < c.rows; ++i) sum += factors(i, j) * c(i, k);
    sum *= tau;
    c(j, k) -= sum;
    for (Index i = j + 1; i < c.rows; ++i) c(i, k) -= factors(i, j) * sum;
  }
}

/// c = Q c, or Q' c.
template <class T>
void apply_reflections(ConstView<T> factors, Index count, const T* tau, bool transposes, View<T> c) {
  for (Index step = 0; step < count; ++step) {
    const Index j = transposes ? step : count - 1 - step;
    reflect(factors, j, tau[j], c);
  }
}

/// Factorises `a` in place. LAPACK skips a column that is already triangular, although it reflects every nearby column,
/// so its factors jump in sign there. If the factors are `hidden` from the user, this function reflects such a column
/// too, which changes no solution.
template <class T>
void factorise_by_reflections(View<T> a, T* tau, bool hidden) {
  EBB_DETAIL_ANY_ORDER
  for (Index j = 0; j < std::min(a.rows, a.columns); ++j) {
    T scale = std::numeric_limits<T>::min();
    for (Index i = j; i < a.rows; ++i) scale = std::max(scale, std::fabs(constant(a(i, j))));
    const T first = a(j, j) / scale;
    T tail = 0;
    for (Index i = j + 1; i < a.rows; ++i) tail += (a(i, j) / scale) * (a(i, j) / scale);
    if (constant(tail) == 0 && (!hidden || j + 1 == a.rows || constant(first) == 0)) {
      tau[j] = 0;
      a(j, j) = checked(a(j, j), !hidden && j + 1 < a.rows, first + tail,
                        "LAPACK's factors Q and R jump in sign where a column is already triangular; solve with gels, "
                        "or take R from the Cholesky factorisation of A' A");
      continue;
    }
    const T beta = std::copysign(std::sqrt((first * first) + tail), -constant(first));
    tau[j] = (beta - first) / beta;
    for (Index i = j + 1; i < a.rows; ++i) a(i, j) /= scale * (first - beta);
    a(j, j) = scale * beta;
    reflect(a, j, tau[j], a.block(0, j + 1, a.rows, a.columns - j - 1));
  }
}

}  // namespace ebb::detail::dense

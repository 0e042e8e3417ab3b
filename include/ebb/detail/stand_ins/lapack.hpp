// Stand-ins for LAPACK's real factorisations, solves, inverses and norms. A positive status is an index that counts
// from 1.
#pragma once

#include <ebb/detail/dense/householder.hpp>
#include <ebb/detail/dense/lu.hpp>
#include <ebb/detail/stand_ins/lapack_calls.hpp>

namespace ebb::detail::blas {

template <class T>
Index first_zero_pivot(View<T> a) {
  for (Index i = 0; i < std::min(a.rows, a.columns); ++i)
    if (constant(a(i, i)) == 0) return i + 1;
  return 0;
}

template <class T>
dense::Matrix<T> identity(Index n) {
  dense::Matrix<T> made(n, n);
  for (Index i = 0; i < n; ++i) made(i, i) = 1;
  return made;
}

/// Factorises `a` with pivots that count from 1, and returns the serial number from dense::factorise_by_lu.
template <class T, class Pivot>
Pivot factorise_by_lu(View<T> a, Pivot* pivots) {
  const Pivot serial = dense::factorise_by_lu(kernel<T>, a, pivots);
  for (Index i = 0; i < std::min(a.rows, a.columns); ++i) ++pivots[i];
  return serial;
}

template <class T, class Pivot>
void solve_by_lu(dense::ConstView<T> factors, const Pivot* pivots, Pivot serial, View<T> x) {
  dense::exchange_rows(x, pivots, 0, x.rows, false, 1);
  dense::solve_by_lu(kernel<T>, factors, serial, x);
}

/// Returns a view of the factor L, whichever triangle stores it.
template <class T>
View<T> lower_part(Order order, Flag part, Index n, T* a, Index lda) {
  return order.matrix(n, n, a, lda).transposed_if(part.is('U'));
}

template <class T>
void solve_by_cholesky(dense::ConstView<T> l, View<T> x) {
  dense::solve_triangular(kernel<T>, l, {true}, x);
  dense::solve_triangular(kernel<T>, l.transposed(), {false}, x);
}

/// Returns the norm that `kind` selects: the largest entry, the largest sum of a column or a row, or the Frobenius
/// norm.
template <class T>
T norm_of(Flag kind, View<const T> matrix) {
  const View<const T> a = matrix.transposed_if(kind.is('I'));
  const bool is_euclidean = kind.is('F') || kind.is('E');
  T norm = 0;
  for (Index j = 0; j < a.columns; ++j) {
    T sum = 0;
    for (Index i = 0; i < a.rows; ++i) {
      const T size = is_euclidean ? a(i, j) * a(i, j) : std::fabs(a(i, j));
      sum = kind.is('M') ? std::max(sum, size) : sum + size;
    }
    norm = is_euclidean ? norm + sum : std::max(norm, sum);
  }
  return is_euclidean ? std::sqrt(norm) : norm;
}

}  // namespace ebb::detail::blas

namespace ebb::detail::stand_ins {

using namespace blas;  // NOLINT(google-build-using-namespace): the plugin takes each class here for a stand-in

struct LapackGetrf : Lapack<LapackGetrf> {
  EBB_DETAIL_LAPACK(getrf);
  template <class T, class Pivot, class... Rest>
  static Index run(Order order, Count m, Count n, T* a, Count lda, Pivot* pivots, Rest...) {
    factorise_by_lu(order.matrix(m, n, a, lda), pivots);
    return first_zero_pivot(order.matrix(m, n, a, lda));
  }
};

struct LapackGetrs : Lapack<LapackGetrs> {
  EBB_DETAIL_LAPACK(getrs);
  template <class T, class Pivot, class... Rest>
  static Index run(Order order, Flag operation, Count n, Count count, const T* a, Count lda, const Pivot* pivots, T* b,
                   Count ldb, Rest...) {
    const View<const T> factors = order.matrix(operation, n, n, a, lda);
    const View<T> x = order.matrix(n, count, b, ldb);
    if (operation.transposes()) {
      dense::solve_triangular(kernel<T>, factors, {true}, x);
      dense::solve_triangular(kernel<T>, factors, {false, Triangle::Diagonal::ones}, x);
      dense::exchange_rows(x, pivots, 0, n, true, 1);
    } else {
      solve_by_lu(factors, pivots, Pivot{0}, x);
    }
    return 0;
  }
};

struct LapackGesv : Lapack<LapackGesv> {
  EBB_DETAIL_LAPACK(gesv);
  template <class T, class Pivot, class... Rest>
  static Index run(Order order, Count n, Count count, T* a, Count lda, Pivot* pivots, T* b, Count ldb, Rest...) {
    const View<T> factors = order.matrix(n, n, a, lda);
    const Pivot serial = factorise_by_lu(factors, pivots);
    const Index status = first_zero_pivot(factors);
    if (status == 0) solve_by_lu(factors, pivots, serial, order.matrix(n, count, b, ldb));
    return status;
  }
};

struct LapackGetri : Lapack<LapackGetri, true> {
  EBB_DETAIL_LAPACK(getri);
  template <class T, class Pivot, class... Rest>
  static Index run(Order order, Count n, T* a, Count lda, const Pivot* pivots, Rest...) {
    const View<T> factors = order.matrix(n, n, a, lda);
    if (const Index status = first_zero_pivot(factors)) return status;
    dense::Matrix<T> inverse = identity<T>(n);
    solve_by_lu(factors, pivots, Pivot{0}, inverse.view());
    dense::copy(inverse.view(), factors);
    return 0;
  }
};

struct LapackPotrf : Lapack<LapackPotrf> {
  EBB_DETAIL_LAPACK(potrf);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Count n, T* a, Count lda, Rest...) {
    return 1 + dense::factorise_by_cholesky(kernel<T>, lower_part(order, part, n, a, lda));
  }
};

struct LapackPotrs : Lapack<LapackPotrs> {
  EBB_DETAIL_LAPACK(potrs);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Count n, Count count, const T* a, Count lda, T* b, Count ldb, Rest...) {
    solve_by_cholesky(lower_part(order, part, n, a, lda), order.matrix(n, count, b, ldb));
    return 0;
  }
};

struct LapackPosv : Lapack<LapackPosv> {
  EBB_DETAIL_LAPACK(posv);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Count n, Count count, T* a, Count lda, T* b, Count ldb, Rest...) {
    const Index status = LapackPotrf::run(order, part, n, a, lda);
    return status != 0 ? status : LapackPotrs::run(order, part, n, count, a, lda, b, ldb);
  }
};

struct LapackPotri : Lapack<LapackPotri> {
  EBB_DETAIL_LAPACK(potri);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Count n, T* a, Count lda, Rest...) {
    const View<T> l = lower_part(order, part, n, a, lda);
    if (const Index status = first_zero_pivot(l)) return status;
    dense::Matrix<T> inverse = identity<T>(n);
    solve_by_cholesky(l, inverse.view());
    Triangle{true}.for_each(l, [&](Index i, Index j) { l(i, j) = inverse(i, j); });
    return 0;
  }
};

struct LapackTrtrs : Lapack<LapackTrtrs> {
  EBB_DETAIL_LAPACK(trtrs);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Flag operation, Flag diagonal, Count n, Count count, const T* a, Count lda,
                   T* b, Count ldb, Rest...) {
    const View<const T> t = order.matrix(operation, n, n, a, lda);
    if (const Index status = diagonal.is('U') ? 0 : first_zero_pivot(t)) return status;
    dense::solve_triangular(kernel<T>, t, triangle(part, diagonal).transposed_if(operation.transposes()),
                            order.matrix(n, count, b, ldb));
    return 0;
  }
};

struct LapackTrtri : Lapack<LapackTrtri> {
  EBB_DETAIL_LAPACK(trtri);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Flag diagonal, Count n, T* a, Count lda, Rest...) {
    const View<T> t = order.matrix(n, n, a, lda);
    if (const Index status = diagonal.is('U') ? 0 : first_zero_pivot(t)) return status;
    dense::Matrix<T> inverse = identity<T>(n);
    dense::solve_triangular(kernel<T>, t, triangle(part, diagonal), inverse.view());
    triangle(part, diagonal).for_each(t, [&](Index i, Index j) { t(i, j) = inverse(i, j); });
    return 0;
  }
};

struct LapackGeqrf : Lapack<LapackGeqrf, true> {
  EBB_DETAIL_LAPACK(geqrf);
  template <class T, class... Rest>
  static Index run(Order order, Count m, Count n, T* a, Count lda, T* tau, Rest...) {
    dense::factorise_by_reflections(order.matrix(m, n, a, lda), tau, false);
    return 0;
  }
};

struct LapackOrgqr : Lapack<LapackOrgqr, true> {
  EBB_DETAIL_LAPACK(orgqr);
  template <class T, class... Rest>
  static Index run(Order order, Count m, Count n, Count k, T* a, Count lda, const T* tau, Rest...) {
    const View<T> factors = order.matrix(m, n, a, lda);
    dense::Matrix<T> q(m, n);
    for (Index i = 0; i < n; ++i) q(i, i) = 1;
    dense::apply_reflections(factors, k, tau, false, q.view());
    dense::copy(q.view(), factors);
    return 0;
  }
};

/// Multiplies from the right by transposing: C Q is the transpose of Q' C'.
struct LapackOrmqr : Lapack<LapackOrmqr, true> {
  EBB_DETAIL_LAPACK(ormqr);
  template <class T, class... Rest>
  static Index run(Order order, Flag side, Flag operation, Count m, Count n, Count k, const T* a, Count lda,
                   const T* tau, T* c, Count ldc, Rest...) {
    const View<T> result = order.matrix(m, n, c, ldc).transposed_if(side.is('R'));
    dense::apply_reflections(order.matrix(result.rows, k, a, lda), k, tau, operation.transposes() != side.is('R'),
                             result);
    return 0;
  }
};

/// Factorises whichever of A and A' is tall as Q R. The least-squares solution is then R^-1 Q' b, and the minimum-norm
/// solution is Q R'^-1 b.
struct LapackGels : Lapack<LapackGels, true> {
  EBB_DETAIL_LAPACK(gels);
  template <class T, class... Rest>
  static Index run(Order order, Flag operation, Count m, Count n, Count count, T* a, Count lda, T* b, Count ldb,
                   Rest...) {
    const View<T> tall = order.matrix(m, n, a, lda).transposed_if(m < n);
    const View<T> r = tall.block(0, 0, tall.columns, tall.columns);
    const View<T> x = order.matrix(tall.rows, count, b, ldb);
    const bool is_least_squares = (m < n) == operation.transposes();
    std::vector<T> tau(r.rows);
    dense::factorise_by_reflections(tall, tau.data(), true);
    if (const Index status = first_zero_pivot(r)) return status;
    if (is_least_squares) dense::apply_reflections(tall, r.rows, tau.data(), true, x);
    dense::solve_triangular(kernel<T>, r.transposed_if(!is_least_squares), {!is_least_squares},
                            x.block(0, 0, r.rows, count));
    if (is_least_squares) return 0;
    const View<T> rest = x.block(r.rows, 0, x.rows - r.rows, count);
    dense::for_each_entry(rest, [&](Index i, Index j) { rest(i, j) = 0; });
    dense::apply_reflections(tall, r.rows, tau.data(), false, x);
    return 0;
  }
};

struct LapackLange : WithOrder<LapackLange> {
  EBB_DETAIL_LAPACK(lange);
  template <class T, class... Rest>
  static T run(Order order, Flag kind, Count m, Count n, const T* a, Count lda, Rest...) {
    return norm_of(kind, order.matrix(m, n, a, lda));
  }
};

struct LapackLansy : WithOrder<LapackLansy> {
  EBB_DETAIL_LAPACK(lansy);
  template <class T, class... Rest>
  static T run(Order order, Flag kind, Flag part, Count n, const T* a, Count lda, Rest...) {
    return norm_of<T>(kind, dense::symmetric_from<T>(order.matrix(n, n, a, lda), part.is('L')).view());
  }
};

}  // namespace ebb::detail::stand_ins

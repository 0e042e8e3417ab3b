// Stand-ins for LAPACK's solves with banded and tridiagonal matrices.
#pragma once

#include <ebb/detail/stand_ins/lapack.hpp>

namespace ebb::detail::blas {

/// A matrix whose diagonals are the rows of `stored`, from the highest to the lowest.
template <class T>
struct Band {
  Band(Order order, Index m, Index n, Index lower, Index upper, T* data, Index leading)
      : stored(order.matrix(lower + upper + 1, n, data, leading)), rows(m), below(lower), above(upper) {}

  T& operator()(Index i, Index j) const { return stored(above + i - j, j); }
  [[nodiscard]] Index begin(Index j) const { return std::max<Index>(j - above, 0); }
  [[nodiscard]] Index end(Index j) const { return std::min(j + below + 1, rows); }

  View<T> stored;
  Index rows;
  Index below;
  Index above;
};

/// Factorises a band matrix as L U. The highest `below` diagonals are room for the fill-in from row exchanges, which
/// are not applied to the earlier columns of L.
template <class T, class Pivot>
Index factorise_band(Band<T> a, Pivot* pivots) {
  const Index n = a.stored.columns;
  for (Index j = 0; j < n; ++j)
    for (Index i = a.begin(j); i < std::min(j - a.above + a.below, a.rows); ++i) a(i, j) = 0;
  Index status = 0;
  for (Index j = 0; j < std::min(a.rows, n); ++j) {
    Index best = j;
    for (Index i = j + 1; i < a.end(j); ++i)
      if (std::fabs(constant(a(i, j))) > std::fabs(constant(a(best, j)))) best = i;
    pivots[j] = static_cast<Pivot>(best + 1);
    if (constant(a(best, j)) == 0) {
      status = status == 0 ? j + 1 : status;
      continue;
    }
    const Index last = std::min(j + a.above + 1, n);
    for (Index k = j; k < last; ++k) std::swap(a(j, k), a(best, k));
    for (Index i = j + 1; i < a.end(j); ++i) a(i, j) /= a(j, j);
    for (Index k = j + 1; k < last; ++k)
      for (Index i = j + 1; i < a.end(j); ++i) a(i, k) -= a(i, j) * a(j, k);
  }
  return status;
}

template <class T, class Pivot>
void solve_band(Band<const T> a, const Pivot* pivots, bool transposes, View<T> all) {
  const Index n = a.rows;
  for (Index column = 0; column < all.columns; ++column) {
    const auto x = [&](Index i) -> T& { return all(i, column); };
    for (Index j = 0; j < n; ++j)
      if (transposes) {
        for (Index i = a.begin(j); i < j; ++i) x(j) -= a(i, j) * x(i);
        x(j) /= a(j, j);
      } else {
        std::swap(x(j), x(pivots[j] - 1));
        for (Index i = j + 1; i < a.end(j); ++i) x(i) -= a(i, j) * x(j);
      }
    for (Index j = n - 1; j >= 0; --j)
      if (transposes) {
        for (Index i = j + 1; i < a.end(j); ++i) x(j) -= a(i, j) * x(i);
        std::swap(x(j), x(pivots[j] - 1));
      } else {
        x(j) /= a(j, j);
        for (Index i = a.begin(j); i < j; ++i) x(i) -= a(i, j) * x(j);
      }
  }
}

/// The factor L of a symmetric band, which is stored as L or as L'.
template <class T>
struct SymmetricBand {
  SymmetricBand(Order order, Flag part, Index n, Index width, T* data, Index leading)
      : band(order, n, n, part.is('L') ? width : 0, part.is('L') ? 0 : width, data, leading) {}

  T& operator()(Index i, Index j) const { return band.above == 0 ? band(i, j) : band(j, i); }
  [[nodiscard]] Index end(Index j) const { return std::min(j + band.stored.rows, band.rows); }

  Band<T> band;
};

}  // namespace ebb::detail::blas

namespace ebb::detail::stand_ins {

struct LapackGbtrf : Lapack<LapackGbtrf> {
  EBB_DETAIL_LAPACK(gbtrf);
  template <class T, class Pivot, class... Rest>
  static Index run(Order order, Count m, Count n, Count below, Count above, T* a, Count lda, Pivot* pivots, Rest...) {
    return factorise_band(Band<T>(order, m, n, below, below + above, a, lda), pivots);
  }
};

struct LapackGbtrs : Lapack<LapackGbtrs> {
  EBB_DETAIL_LAPACK(gbtrs);
  template <class T, class Pivot, class... Rest>
  static Index run(Order order, Flag operation, Count n, Count below, Count above, Count count, const T* a, Count lda,
                   const Pivot* pivots, T* b, Count ldb, Rest...) {
    solve_band(Band<const T>(order, n, n, below, below + above, a, lda), pivots, operation.transposes(),
               order.matrix(n, count, b, ldb));
    return 0;
  }
};

struct LapackGbsv : Lapack<LapackGbsv> {
  EBB_DETAIL_LAPACK(gbsv);
  template <class T, class Pivot, class... Rest>
  static Index run(Order order, Count n, Count below, Count above, Count count, T* a, Count lda, Pivot* pivots, T* b,
                   Count ldb, Rest...) {
    const Index status = LapackGbtrf::run(order, n, n, below, above, a, lda, pivots);
    return status != 0 ? status : LapackGbtrs::run(order, 'N', n, below, above, count, a, lda, pivots, b, ldb);
  }
};

struct LapackPbtrf : Lapack<LapackPbtrf> {
  EBB_DETAIL_LAPACK(pbtrf);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Count n, Count width, T* data, Count lda, Rest...) {
    const SymmetricBand<T> l(order, part, n, width, data, lda);
    for (Index j = 0; j < n; ++j) {
      if (l(j, j) <= 0) return j + 1;
      l(j, j) = std::sqrt(l(j, j));
      for (Index i = j + 1; i < l.end(j); ++i) l(i, j) /= l(j, j);
      for (Index k = j + 1; k < l.end(j); ++k)
        for (Index i = k; i < l.end(j); ++i) l(i, k) -= l(i, j) * l(k, j);
    }
    return 0;
  }
};

struct LapackPbtrs : Lapack<LapackPbtrs> {
  EBB_DETAIL_LAPACK(pbtrs);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Count n, Count width, Count count, const T* data, Count lda, T* b, Count ldb,
                   Rest...) {
    const SymmetricBand<const T> l(order, part, n, width, data, lda);
    const View<T> x = order.matrix(n, count, b, ldb);
    for (Index k = 0; k < count; ++k) {
      for (Index j = 0; j < n; ++j) {
        x(j, k) /= l(j, j);
        for (Index i = j + 1; i < l.end(j); ++i) x(i, k) -= l(i, j) * x(j, k);
      }
      for (Index j = n - 1; j >= 0; --j) {
        for (Index i = j + 1; i < l.end(j); ++i) x(j, k) -= l(i, j) * x(i, k);
        x(j, k) /= l(j, j);
      }
    }
    return 0;
  }
};

struct LapackPbsv : Lapack<LapackPbsv> {
  EBB_DETAIL_LAPACK(pbsv);
  template <class T, class... Rest>
  static Index run(Order order, Flag part, Count n, Count width, Count count, T* a, Count lda, T* b, Count ldb,
                   Rest...) {
    const Index status = LapackPbtrf::run(order, part, n, width, a, lda);
    return status != 0 ? status : LapackPbtrs::run(order, part, n, width, count, a, lda, b, ldb);
  }
};

/// Solves a tridiagonal system, and overwrites the three diagonals of A with those of U.
struct LapackGtsv : Lapack<LapackGtsv> {
  EBB_DETAIL_LAPACK(gtsv);
  template <class T, class... Rest>
  static Index run(Order order, Count n, Count count, T* lower, T* middle, T* upper, T* b, Count ldb, Rest...) {
    std::vector<T> entries(4 * n);
    std::vector<Index> pivots(n);
    const Band<T> a(Order(), n, n, 1, 2, entries.data(), 4);
    for (Index i = 0; i < n; ++i) a(i, i) = middle[i];
    for (Index i = 0; i + 1 < n; ++i) std::tie(a(i + 1, i), a(i, i + 1)) = std::pair(lower[i], upper[i]);
    if (const Index status = factorise_band(a, pivots.data())) return status;
    solve_band(Band<const T>(Order(), n, n, 1, 2, entries.data(), 4), pivots.data(), false,
               order.matrix(n, count, b, ldb));
    for (Index i = 0; i < n; ++i) middle[i] = a(i, i);
    for (Index i = 0; i + 1 < n; ++i) upper[i] = a(i, i + 1);
    for (Index i = 0; i + 2 < n; ++i) lower[i] = a(i, i + 2);
    return 0;
  }
};

struct LapackLangb : WithOrder<LapackLangb> {
  EBB_DETAIL_LAPACK(langb);
  template <class T, class... Rest>
  static T run(Order order, Flag kind, Count n, Count below, Count above, const T* data, Count lda, Rest...) {
    const Band<const T> a(order, n, n, below, above, data, lda);
    // Each column of `lines` holds one row of the matrix for the infinity norm, and otherwise one column.
    dense::Matrix<T> lines(a.stored.rows, n);
    for (Index j = 0; j < n; ++j)
      for (Index i = a.begin(j); i < a.end(j); ++i) lines(above + i - j, kind.is('I') ? i : j) = a(i, j);
    return norm_of<T>(kind.is('I') ? Flag('O') : kind, lines.view());
  }
};

}  // namespace ebb::detail::stand_ins

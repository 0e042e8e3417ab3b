// Rules for CBLAS in single and double precision: dot, nrm2, axpy, scal, copy, gemv and gemm.
#pragma once

// ATLAS's header does not say this itself.
extern "C" {
#include <cblas.h>
}

#include <array>
#include <cstdlib>
#include <ebb/ebb.hpp>
#include <vector>

namespace ebb::detail::cblas {

#define EBB_DETAIL_BY_PRECISION(name)         \
  template <class T, class... Arguments>      \
  auto name(Arguments... arguments) {         \
    if constexpr (std::is_same_v<T, float>) { \
      return cblas_s##name(arguments...);     \
    } else {                                  \
      return cblas_d##name(arguments...);     \
    }                                         \
  }
EBB_DETAIL_BY_PRECISION(dot)
EBB_DETAIL_BY_PRECISION(nrm2)
EBB_DETAIL_BY_PRECISION(axpy)
EBB_DETAIL_BY_PRECISION(scal)
EBB_DETAIL_BY_PRECISION(copy)
EBB_DETAIL_BY_PRECISION(ger)
EBB_DETAIL_BY_PRECISION(gemv)
EBB_DETAIL_BY_PRECISION(gemm)
#undef EBB_DETAIL_BY_PRECISION

/// Where a vector or a matrix has its entries: `count` lines of `length`, each `stride` after the one before.
struct Lines {
  std::size_t count;
  std::size_t length;
  std::size_t stride;

  [[nodiscard]] std::size_t extent() const { return count == 0 || length == 0 ? 0 : ((count - 1) * stride) + length; }

  /// A closure may run after its function's arguments have changed.
  template <class T>
  std::vector<T> keep(const T* entries, bool is_needed) const {
    return std::vector<T>(entries, entries + (is_needed ? extent() : 0));
  }

  template <class Use>
  void for_each(const Use& use) const {
    for (std::size_t line = 0; line < count; ++line)
      for (std::size_t index = 0; index < length; ++index) use((line * stride) + index);
  }

  template <class T>
  T inner_product(const T* a, const T* b) const {
    T sum = 0;
    for_each([&](std::size_t at) { sum += a[at] * b[at]; });
    return sum;
  }

  /// dy = beta dy + dbeta y, which is also its own transpose in dy.
  template <class T>
  void scale(T beta, T* dy, const T* d_beta = nullptr, const T* y = nullptr) const {
    for_each([&](std::size_t at) {
      dy[at] = (beta == 0 ? 0 : beta * dy[at]) + (d_beta && *d_beta != 0 ? *d_beta * y[at] : 0);
    });
  }
};

inline std::size_t size(long count) { return count > 0 ? count : 0; }
inline Lines vector(long n, long increment) { return {size(n), 1, size(std::labs(increment))}; }

/// `rows` and `columns` are those after the transposition.
inline Lines matrix(int order, int transposition, long rows, long columns, long leading) {
  const bool by_rows = (order == CblasRowMajor) == (transposition == CblasNoTrans);
  return {size(by_rows ? rows : columns), size(by_rows ? columns : rows), size(leading)};
}

inline CBLAS_TRANSPOSE flipped(CBLAS_TRANSPOSE transposition) {
  return transposition == CblasNoTrans ? CblasTrans : CblasNoTrans;
}

using None = std::nullptr_t;

// r = x . y
struct Dot {
  template <class T>
  static std::array<std::size_t, 5> extents(long n, const T*, long incx, const T*, long incy) {
    return {0, vector(n, incx).extent(), 0, vector(n, incy).extent(), 0};
  }
  template <class T>
  static ValueAndTangent<T> jvp(long n, const T* x, long incx, const T* y, long incy, None, const T* dx, None,
                                const T* dy, None) {
    return {dot<T>(n, x, incx, y, incy),
            (dx ? dot<T>(n, dx, incx, y, incy) : 0) + (dy ? dot<T>(n, x, incx, dy, incy) : 0)};
  }
  template <class T>
  static auto primal(long n, const T* x, long incx, const T* y, long incy, None, T* dx, None, T* dy, None) {
    return std::pair(dot<T>(n, x, incx, y, incy),
                     [=, x = vector(n, incx).keep(x, dy), y = vector(n, incy).keep(y, dx)](T seed) {
                       if (dx) axpy<T>(n, seed, y.data(), incy, dx, incx);
                       if (dy) axpy<T>(n, seed, x.data(), incx, dy, incy);
                     });
  }
};

// r = |x|, whose derivative at the origin is 0
struct Norm {
  template <class T>
  static std::array<std::size_t, 3> extents(long n, const T*, long incx) {
    return {0, vector(n, incx).extent(), 0};
  }
  template <class T>
  static ValueAndTangent<T> jvp(long n, const T* x, long incx, None, const T* dx, None) {
    ValueAndTangent<T> r{nrm2<T>(n, x, incx), 0};
    if (dx && r.value != 0) vector(n, incx).for_each([&](std::size_t at) { r.tangent += x[at] / r.value * dx[at]; });
    return r;
  }
  template <class T>
  static auto primal(long n, const T* x, long incx, None, T* dx, None) {
    const T r = nrm2<T>(n, x, incx);
    return std::pair(r, [=, x = vector(n, incx).keep(x, dx)](T seed) {
      if (dx && r != 0) vector(n, incx).for_each([&](std::size_t at) { dx[at] += x[at] / r * seed; });
    });
  }
};

// y += alpha x
struct Axpy {
  template <class T>
  static std::array<std::size_t, 6> extents(long n, T, const T*, long incx, T*, long incy) {
    return {0, 0, vector(n, incx).extent(), 0, vector(n, incy).extent(), 0};
  }
  template <class T>
  static void jvp(long n, T alpha, const T* x, long incx, T* y, long incy, None, const T* d_alpha, const T* dx, None,
                  T* dy, None) {
    if (dy && dx) axpy<T>(n, alpha, dx, incx, dy, incy);
    if (dy && d_alpha) axpy<T>(n, *d_alpha, x, incx, dy, incy);
    axpy<T>(n, alpha, x, incx, y, incy);
  }
  template <class T>
  static auto primal(long n, T alpha, const T* x, long incx, T* y, long incy, None, T* d_alpha, T* dx, None, T* dy,
                     None) {
    auto closure = [=, x = vector(n, incx).keep(x, d_alpha)] {
      if (dy && d_alpha) *d_alpha += dot<T>(n, x.data(), incx, dy, incy);
      if (dy && dx) axpy<T>(n, alpha, dy, incy, dx, incx);
    };
    axpy<T>(n, alpha, x, incx, y, incy);
    return closure;
  }
};

// x *= alpha, which does nothing unless the increment is positive
struct Scale {
  static Lines entries(long n, long incx) { return vector(incx > 0 ? n : 0, incx); }
  template <class T>
  static std::array<std::size_t, 4> extents(long n, T, T*, long incx) {
    return {0, 0, entries(n, incx).extent(), 0};
  }
  template <class T>
  static void jvp(long n, T alpha, T* x, long incx, None, const T* d_alpha, T* dx, None) {
    if (dx) entries(n, incx).scale(alpha, dx, d_alpha, x);
    scal<T>(n, alpha, x, incx);
  }
  template <class T>
  static auto primal(long n, T alpha, T* x, long incx, None, T* d_alpha, T* dx, None) {
    auto closure = [=, x = entries(n, incx).keep(x, d_alpha)] {
      if (dx && d_alpha) *d_alpha += entries(n, incx).inner_product(x.data(), dx);
      if (dx) entries(n, incx).scale(alpha, dx);
    };
    scal<T>(n, alpha, x, incx);
    return closure;
  }
};

// y = x
struct Copy : Dot {
  template <class T>
  static void jvp(long n, const T* x, long incx, T* y, long incy, None, const T* dx, None, T* dy, None) {
    if (dy) dx ? copy<T>(n, dx, incx, dy, incy) : vector(n, incy).scale(T{0}, dy);
    copy<T>(n, x, incx, y, incy);
  }
  template <class T>
  static auto primal(long n, const T* x, long incx, T* y, long incy, None, T* dx, None, T* dy, None) {
    copy<T>(n, x, incx, y, incy);
    return [=] {
      if (dy && dx) axpy<T>(n, T{1}, dy, incy, dx, incx);
      if (dy) vector(n, incy).scale(T{0}, dy);
    };
  }
};

// y = alpha op(A) x + beta y, which does nothing if A is empty
struct Gemv {
  static std::array<Lines, 3> operands(int order, int op, long m, long n, long lda, long incx, long incy) {
    if (m <= 0 || n <= 0) return {};
    return {matrix(order, CblasNoTrans, m, n, lda), vector(op == CblasNoTrans ? n : m, incx),
            vector(op == CblasNoTrans ? m : n, incy)};
  }
  template <class T>
  static std::array<std::size_t, 12> extents(int order, int op, long m, long n, T, const T*, long lda, const T*,
                                             long incx, T, T*, long incy) {
    const auto [a, x, y] = operands(order, op, m, n, lda, incx, incy);
    return {0, 0, 0, 0, 0, a.extent(), 0, x.extent(), 0, 0, y.extent(), 0};
  }
  template <class T>
  static void jvp(CBLAS_ORDER order, CBLAS_TRANSPOSE op, long m, long n, T alpha, const T* a, long lda, const T* x,
                  long incx, T beta, T* y, long incy, None, None, None, None, const T* d_alpha, const T* da, None,
                  const T* dx, None, const T* d_beta, T* dy, None) {
    const auto add = [&](T factor, const T* left, const T* right) {
      gemv<T>(order, op, m, n, factor, left, lda, right, incx, T{1}, dy, incy);
    };
    if (dy) operands(order, op, m, n, lda, incx, incy)[2].scale(beta, dy, d_beta, y);
    if (dy && d_alpha) add(*d_alpha, a, x);
    if (dy && da) add(alpha, da, x);
    if (dy && dx) add(alpha, a, dx);
    gemv<T>(order, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
  }
  template <class T>
  static auto primal(CBLAS_ORDER order, CBLAS_TRANSPOSE op, long m, long n, T alpha, const T* a, long lda, const T* x,
                     long incx, T beta, T* y, long incy, None, None, None, None, T* d_alpha, T* da, None, T* dx, None,
                     T* d_beta, T* dy, None) {
    const std::array<Lines, 3> lines = operands(order, op, m, n, lda, incx, incy);
    auto closure = [=, a = lines[0].keep(a, dx || d_alpha), x = lines[1].keep(x, da || d_alpha),
                    y = lines[2].keep(y, d_beta)] {
      if (!dy) return;
      if (d_alpha) {
        std::vector<T> product(lines[2].extent());
        gemv<T>(order, op, m, n, T{1}, a.data(), lda, x.data(), incx, T{0}, product.data(), incy);
        *d_alpha += lines[2].inner_product(product.data(), dy);
      }
      if (d_beta) *d_beta += lines[2].inner_product(y.data(), dy);
      if (dx) gemv<T>(order, flipped(op), m, n, alpha, a.data(), lda, dy, incy, T{1}, dx, incx);
      if (da && op == CblasNoTrans) ger<T>(order, m, n, alpha, dy, incy, x.data(), incx, da, lda);
      if (da && op != CblasNoTrans) ger<T>(order, m, n, alpha, x.data(), incx, dy, incy, da, lda);
      lines[2].scale(beta, dy);
    };
    gemv<T>(order, op, m, n, alpha, a, lda, x, incx, beta, y, incy);
    return closure;
  }
};

// C = alpha op(A) op(B) + beta C
struct Gemm {
  template <class T>
  static std::array<std::size_t, 14> extents(int order, int opa, int opb, long m, long n, long k, T, const T*, long lda,
                                             const T*, long ldb, T, T*, long ldc) {
    return {0,
            0,
            0,
            0,
            0,
            0,
            0,
            matrix(order, opa, m, k, lda).extent(),
            0,
            matrix(order, opb, k, n, ldb).extent(),
            0,
            0,
            matrix(order, CblasNoTrans, m, n, ldc).extent(),
            0};
  }
  template <class T>
  static void jvp(CBLAS_ORDER order, CBLAS_TRANSPOSE opa, CBLAS_TRANSPOSE opb, long m, long n, long k, T alpha,
                  const T* a, long lda, const T* b, long ldb, T beta, T* c, long ldc, None, None, None, None, None,
                  None, const T* d_alpha, const T* da, None, const T* db, None, const T* d_beta, T* dc, None) {
    const auto add = [&](T factor, const T* left, const T* right) {
      gemm<T>(order, opa, opb, m, n, k, factor, left, lda, right, ldb, T{1}, dc, ldc);
    };
    if (dc) matrix(order, CblasNoTrans, m, n, ldc).scale(beta, dc, d_beta, c);
    if (dc && d_alpha) add(*d_alpha, a, b);
    if (dc && da) add(alpha, da, b);
    if (dc && db) add(alpha, a, db);
    gemm<T>(order, opa, opb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
  }
  template <class T>
  static auto primal(CBLAS_ORDER order, CBLAS_TRANSPOSE opa, CBLAS_TRANSPOSE opb, long m, long n, long k, T alpha,
                     const T* a, long lda, const T* b, long ldb, T beta, T* c, long ldc, None, None, None, None, None,
                     None, T* d_alpha, T* da, None, T* db, None, T* d_beta, T* dc, None) {
    const Lines result = matrix(order, CblasNoTrans, m, n, ldc);
    auto closure = [=, a = matrix(order, opa, m, k, lda).keep(a, db || d_alpha),
                    b = matrix(order, opb, k, n, ldb).keep(b, da || d_alpha), c = result.keep(c, d_beta)] {
      if (!dc) return;
      if (d_alpha) {
        std::vector<T> product(result.extent());
        gemm<T>(order, opa, opb, m, n, k, T{1}, a.data(), lda, b.data(), ldb, T{0}, product.data(), ldc);
        *d_alpha += result.inner_product(product.data(), dc);
      }
      if (d_beta) *d_beta += result.inner_product(c.data(), dc);
      // op(dA) += alpha dC op(B)', and op(dB) += alpha op(A)' dC
      if (da && opa == CblasNoTrans)
        gemm<T>(order, CblasNoTrans, flipped(opb), m, k, n, alpha, dc, ldc, b.data(), ldb, T{1}, da, lda);
      if (da && opa != CblasNoTrans)
        gemm<T>(order, opb, CblasTrans, k, m, n, alpha, b.data(), ldb, dc, ldc, T{1}, da, lda);
      if (db && opb == CblasNoTrans)
        gemm<T>(order, flipped(opa), CblasNoTrans, k, n, m, alpha, a.data(), lda, dc, ldc, T{1}, db, ldb);
      if (db && opb != CblasNoTrans)
        gemm<T>(order, CblasTrans, opa, n, k, m, alpha, dc, ldc, a.data(), lda, T{1}, db, ldb);
      result.scale(beta, dc);
    };
    gemm<T>(order, opa, opb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
    return closure;
  }
};

EBB_RULE(::cblas_sdot, Dot);
EBB_RULE(::cblas_ddot, Dot);
EBB_RULE(::cblas_snrm2, Norm);
EBB_RULE(::cblas_dnrm2, Norm);
EBB_RULE(::cblas_saxpy, Axpy);
EBB_RULE(::cblas_daxpy, Axpy);
EBB_RULE(::cblas_sscal, Scale);
EBB_RULE(::cblas_dscal, Scale);
EBB_RULE(::cblas_scopy, Copy);
EBB_RULE(::cblas_dcopy, Copy);
EBB_RULE(::cblas_sgemv, Gemv);
EBB_RULE(::cblas_dgemv, Gemv);
EBB_RULE(::cblas_sgemm, Gemm);
EBB_RULE(::cblas_dgemm, Gemm);

}  // namespace ebb::detail::cblas

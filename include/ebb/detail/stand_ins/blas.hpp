// Stand-ins for the real routines of BLAS. Levels 1 and 2 are loops, and level 3 goes through detail/dense/.
#pragma once

#include <cmath>
#include <ebb/detail/dense/triangular.hpp>
#include <ebb/detail/stand_ins/blas_arguments.hpp>

namespace ebb::detail::blas {

/// A strided vector. As in BLAS, one with a negative increment starts at its end.
template <class T>
class Vector {
 public:
  Vector(Index size, T* data, Index step)
      : data_(step < 0 && size > 0 ? data - ((size - 1) * step) : data), step_(step) {}

  T& operator[](Index i) const { return data_[i * step_]; }

 private:
  T* data_;
  Index step_;
};

/// Multiplies an entry by `beta`. BLAS does not read the entry if `beta` is zero, so the result is zero even for a NaN.
template <class T>
void rescale(T beta, T& entry) {
  entry = constant(beta) == 0 ? like(T{0}, beta * entry) : beta * entry;
}

template <class T>
void rescale(T beta, View<T> c) {
  if (constant(beta) != 1 || derivative_order(beta) > 0)
    dense::for_each_entry(c, [&](Index i, Index j) { rescale(beta, c(i, j)); });
}

enum class Storage : std::uint8_t { full, band, packed };

/// The stored columns of a matrix in a level 2 routine. A row-major matrix is treated as its transpose.
template <Storage Kind, class T>
struct Columns {
  Columns(Order order, Index m, Index n, Index below, Index above, T* entries, Index stride)
      : is_transposed(order.is_by_rows),
        rows(is_transposed ? n : m),
        count(is_transposed ? m : n),
        below_(is_transposed ? above : below),
        above_(is_transposed ? below : above),
        data_(entries),
        leading_(stride) {}

  /// Describes one triangle, with `width` diagonals beside the main one.
  Columns(Order order, Flag part, Index n, Index width, T* entries, Index stride)
      : Columns(order, n, n, part.is('L') ? width : 0, part.is('L') ? 0 : width, entries, stride) {}

  [[nodiscard]] Index begin(Index j) const { return std::max<Index>(j - above_, 0); }
  [[nodiscard]] Index end(Index j) const { return std::min(j + below_ + 1, rows); }
  [[nodiscard]] bool is_lower() const { return above_ == 0; }

  /// These two give the range of rows in a triangle's column, without the diagonal.
  [[nodiscard]] Index strict_begin(Index j) const { return is_lower() ? j + 1 : begin(j); }
  [[nodiscard]] Index strict_end(Index j) const { return is_lower() ? end(j) : j; }

  T& operator()(Index i, Index j) const {
    if constexpr (Kind == Storage::packed) return data_[i + (j * (is_lower() ? (2 * rows) - j - 1 : j + 1) / 2)];
    return data_[i + (j * leading_) + (Kind == Storage::band ? above_ - j : 0)];
  }

  bool is_transposed;
  Index rows;
  Index count;

 private:
  Index below_;
  Index above_;
  T* data_;
  Index leading_;
};

/// y = alpha op(A) x + beta y, which does nothing if A is empty.
template <Storage Kind, class T>
void multiply_vector(Columns<Kind, const T> a, Flag operation, T alpha, const T* x_data, Index x_step, T beta,
                     T* y_data, Index y_step) {
  EBB_DETAIL_ANY_ORDER
  if (a.rows <= 0 || a.count <= 0) return;
  const bool transposes = operation.transposes() != a.is_transposed;
  const Vector x(transposes ? a.rows : a.count, x_data, x_step);
  const Vector y(transposes ? a.count : a.rows, y_data, y_step);
  for (Index i = 0; i < (transposes ? a.count : a.rows); ++i) rescale(beta, y[i]);
  for (Index j = 0; j < a.count; ++j)
    if (transposes) {
      T sum = 0;
      for (Index i = a.begin(j); i < a.end(j); ++i) sum += a(i, j) * x[i];
      y[j] += alpha * sum;
    } else {
      const T factor = alpha * x[j];
      for (Index i = a.begin(j); i < a.end(j); ++i) y[i] += a(i, j) * factor;
    }
}

/// y = alpha A x + beta y for a symmetric A.
template <Storage Kind, class T>
void multiply_symmetric(Columns<Kind, const T> a, T alpha, const T* x_data, Index x_step, T beta, T* y_data,
                        Index y_step) {
  EBB_DETAIL_ANY_ORDER
  const Vector x(a.rows, x_data, x_step);
  const Vector y(a.rows, y_data, y_step);
  for (Index i = 0; i < a.rows; ++i) rescale(beta, y[i]);
  for (Index j = 0; j < a.rows; ++j) {
    const T factor = alpha * x[j];
    T sum = a(j, j) * x[j];
    for (Index i = a.strict_begin(j); i < a.strict_end(j); ++i) {
      y[i] += a(i, j) * factor;
      sum += a(i, j) * x[i];
    }
    y[j] += alpha * sum;
  }
}

/// x = op(A) x for a triangular A. With `Solves` it undoes those steps from the last to the first, so x = op(A)^-1 x.
template <bool Solves, Storage Kind, class T>
void apply_triangular(Columns<Kind, const T> a, Flag operation, Flag diagonal, T* data, Index x_step) {
  EBB_DETAIL_ANY_ORDER
  const bool transposes = operation.transposes() != a.is_transposed;
  const Vector x(a.rows, data, x_step);
  for (Index step = 0; step < a.rows; ++step) {
    const Index j = (a.is_lower() == transposes) != Solves ? step : a.rows - 1 - step;
    const T pivot = diagonal.is('U') ? 1 : a(j, j);
    if (transposes) {
      T sum = 0;
      for (Index i = a.strict_begin(j); i < a.strict_end(j); ++i) sum += a(i, j) * x[i];
      x[j] = Solves ? (x[j] - sum) / pivot : (x[j] * pivot) + sum;
    } else {
      const T factor = Solves ? -x[j] / pivot : x[j];
      for (Index i = a.strict_begin(j); i < a.strict_end(j); ++i) x[i] += a(i, j) * factor;
      x[j] = Solves ? -factor : factor * pivot;
    }
  }
}

/// A += alpha x y', for the stored entries only.
template <Storage Kind, class T>
void add_outer(Columns<Kind, T> a, T alpha, Vector<const T> x, Vector<const T> y) {
  if (a.is_transposed) std::swap(x, y);
  for (Index j = 0; j < a.count; ++j) {
    const T factor = alpha * y[j];
    for (Index i = a.begin(j); i < a.end(j); ++i) a(i, j) += x[i] * factor;
  }
}

/// A += alpha (x y' + y x'), for the stored entries only.
template <Storage Kind, class T>
void add_both_outers(Columns<Kind, T> a, T alpha, Vector<const T> x, Vector<const T> y) {
  add_outer(a, alpha, x, y);
  add_outer(a, alpha, y, x);
}

/// The base of the level 1 stand-ins, which take no storage order in either Fortran's convention or C's.
template <class Routine>
struct Level1 {  // NOLINT(bugprone-crtp-constructor-accessibility): nothing makes one
  template <class Original, class... Arguments, class Same = Routine>
  static auto call(Original /*original*/, Arguments... arguments) -> decltype(Same::run(arguments...)) {
    return Routine::run(arguments...);
  }
};

/// The pairs of routines that multiply and solve with a triangular matrix have the same arguments.
template <bool Solves>
struct FullTriangle : WithOrder<FullTriangle<Solves>> {
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Flag operation, Flag diagonal, Count n, const T* a, Count lda, T* x,
                  Count incx, Lengths...) {
    apply_triangular<Solves>(Columns<Storage::full, const T>(order, part, n, n, a, lda), operation, diagonal, x, incx);
  }
};

template <bool Solves>
struct BandTriangle : WithOrder<BandTriangle<Solves>> {
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Flag operation, Flag diagonal, Count n, Count k, const T* a, Count lda, T* x,
                  Count incx, Lengths...) {
    apply_triangular<Solves>(Columns<Storage::band, const T>(order, part, n, k, a, lda), operation, diagonal, x, incx);
  }
};

template <bool Solves>
struct PackedTriangle : WithOrder<PackedTriangle<Solves>> {
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Flag operation, Flag diagonal, Count n, const T* a, T* x, Count incx,
                  Lengths...) {
    apply_triangular<Solves>(Columns<Storage::packed, const T>(order, part, n, n, a, 0), operation, diagonal, x, incx);
  }
};

/// Multiplies or solves from the right by transposing: B op(A) is the transpose of op(A)' B'.
template <bool Solves>
struct TriangleTimesMatrix : WithOrder<TriangleTimesMatrix<Solves>> {
  template <class T, class... Lengths>
  static void run(Order order, Flag side, Flag part, Flag operation, Flag diagonal, Count m, Count n, Scalar<T> alpha,
                  const T* a, Count lda, T* b, Count ldb, Lengths...) {
    const View<T> x = order.matrix(m, n, b, ldb).transposed_if(side.is('R'));
    const bool transposes = operation.transposes() != side.is('R');
    const View<const T> t = order.matrix(x.rows, x.rows, a, lda).transposed_if(transposes);
    const Triangle stored = triangle(part, diagonal).transposed_if(transposes);
    if constexpr (Solves) {
      dense::solve_triangular(kernel<T>, t, stored, x);
      rescale<T>(alpha, x);
    } else {
      dense::Matrix<T> product(x.rows, x.columns);
      dense::add_product<T>(kernel<T>, alpha, dense::triangle_of<T>(t, stored).view(), x, product.view());
      dense::copy(product.view(), x);
    }
  }
};

}  // namespace ebb::detail::blas

namespace ebb::detail::stand_ins {

using namespace blas;  // NOLINT(google-build-using-namespace): the plugin takes each class here for a stand-in

struct BlasDot : Level1<BlasDot> {
  EBB_DETAIL_BLAS(dot);
  template <class T>
  static T run(Count n, const T* x, Count incx, const T* y, Count incy) {
    EBB_DETAIL_ANY_ORDER
    T sum = 0;
    for (Index i = 0; i < n; ++i) sum += Vector(n, x, incx)[i] * Vector(n, y, incy)[i];
    return sum;
  }
};

/// Dividing by the largest entry keeps the squares within range.
struct BlasNorm : Level1<BlasNorm> {
  EBB_DETAIL_BLAS(nrm2);
  template <class T>
  static T run(Count n, const T* data, Count incx) {
    EBB_DETAIL_ANY_ORDER
    const Vector x(n, data, incx);
    T scale = std::numeric_limits<T>::min();
    for (Index i = 0; i < n; ++i) scale = std::max(scale, std::fabs(constant(x[i])));
    scale = std::min(scale, std::numeric_limits<T>::max());
    T sum = 0;
    for (Index i = 0; i < n; ++i) sum += (x[i] / scale) * (x[i] / scale);
    return scale * std::sqrt(sum);
  }
};

struct BlasAbsoluteSum : Level1<BlasAbsoluteSum> {
  EBB_DETAIL_BLAS(asum);
  template <class T>
  static T run(Count n, const T* x, Count incx) {
    EBB_DETAIL_ANY_ORDER
    T sum = 0;
    for (Index i = 0; i < n && incx > 0; ++i) sum += std::fabs(x[i * incx]);
    return sum;
  }
};

/// Finds the entry of largest magnitude. Fortran's index counts from 1, and C's from 0.
struct BlasLargest : Level1<BlasLargest> {
  static constexpr const char* names = "isamax_ idamax_ cblas_isamax cblas_idamax";
  template <class Size, class T>
  static Index run(Size size, const T* x, Count incx) {
    const Count n = size;
    if (n <= 0 || incx <= 0) return 0;
    Index best = 0;
    for (Index i = 1; i < n; ++i)
      if (std::fabs(constant(x[i * incx])) > std::fabs(constant(x[best * incx]))) best = i;
    return best + std::is_pointer_v<Size>;
  }
};

struct BlasAxpy : Level1<BlasAxpy> {
  EBB_DETAIL_BLAS(axpy);
  template <class T>
  static void run(Count n, Scalar<T> alpha, const T* x, Count incx, T* y, Count incy) {
    for (Index i = 0; i < n; ++i) Vector(n, y, incy)[i] += alpha * Vector(n, x, incx)[i];
  }
};

struct BlasScale : Level1<BlasScale> {
  EBB_DETAIL_BLAS(scal);
  template <class T>
  static void run(Count n, Scalar<T> alpha, T* x, Count incx) {
    for (Index i = 0; i < n && incx > 0; ++i) x[i * incx] *= alpha;
  }
};

struct BlasCopy : Level1<BlasCopy> {
  EBB_DETAIL_BLAS(copy);
  template <class T>
  static void run(Count n, const T* x, Count incx, T* y, Count incy) {
    for (Index i = 0; i < n; ++i) Vector(n, y, incy)[i] = Vector(n, x, incx)[i];
  }
};

struct BlasSwap : Level1<BlasSwap> {
  EBB_DETAIL_BLAS(swap);
  template <class T>
  static void run(Count n, T* x, Count incx, T* y, Count incy) {
    for (Index i = 0; i < n; ++i) std::swap(Vector(n, x, incx)[i], Vector(n, y, incy)[i]);
  }
};

struct BlasRotate : Level1<BlasRotate> {
  EBB_DETAIL_BLAS(rot);
  template <class T>
  static void run(Count n, T* x, Count incx, T* y, Count incy, Scalar<T> c, Scalar<T> s) {
    for (Index i = 0; i < n; ++i) {
      T& first = Vector(n, x, incx)[i];
      T& second = Vector(n, y, incy)[i];
      first = (c * first) + (s * std::exchange(second, (c * second) - (s * first)));
    }
  }
};

/// Makes the Givens rotation that zeroes b. It leaves r in a, and in b one number from which c and s can be recovered.
struct BlasMakeRotation : Level1<BlasMakeRotation> {
  EBB_DETAIL_BLAS(rotg);
  template <class T>
  static void run(T* a, T* b, T* c, T* s) {
    const bool is_first_larger = std::fabs(constant(*a)) > std::fabs(constant(*b));
    const T r = std::copysign(std::hypot(*a, *b), constant(is_first_larger ? *a : *b));
    *c = constant(r) == 0 ? 1 : *a / r;
    *s = constant(r) == 0 ? 0 : *b / r;
    *a = r;
    *b = is_first_larger || constant(r) == 0 ? *s : 1 / (constant(*c) == 0 ? 1 : *c);
  }
};

struct BlasGemv : WithOrder<BlasGemv> {
  EBB_DETAIL_BLAS(gemv);
  template <class T, class... Lengths>
  static void run(Order order, Flag operation, Count m, Count n, Scalar<T> alpha, const T* a, Count lda, const T* x,
                  Count incx, Scalar<T> beta, T* y, Count incy, Lengths...) {
    multiply_vector<Storage::full, T>({order, m, n, m, n, a, lda}, operation, alpha, x, incx, beta, y, incy);
  }
};

struct BlasGbmv : WithOrder<BlasGbmv> {
  EBB_DETAIL_BLAS(gbmv);
  template <class T, class... Lengths>
  static void run(Order order, Flag operation, Count m, Count n, Count below, Count above, Scalar<T> alpha, const T* a,
                  Count lda, const T* x, Count incx, Scalar<T> beta, T* y, Count incy, Lengths...) {
    multiply_vector<Storage::band, T>({order, m, n, below, above, a, lda}, operation, alpha, x, incx, beta, y, incy);
  }
};

struct BlasSymv : WithOrder<BlasSymv> {
  EBB_DETAIL_BLAS(symv);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Count n, Scalar<T> alpha, const T* a, Count lda, const T* x, Count incx,
                  Scalar<T> beta, T* y, Count incy, Lengths...) {
    multiply_symmetric<Storage::full, T>({order, part, n, n, a, lda}, alpha, x, incx, beta, y, incy);
  }
};

struct BlasSbmv : WithOrder<BlasSbmv> {
  EBB_DETAIL_BLAS(sbmv);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Count n, Count k, Scalar<T> alpha, const T* a, Count lda, const T* x,
                  Count incx, Scalar<T> beta, T* y, Count incy, Lengths...) {
    multiply_symmetric<Storage::band, T>({order, part, n, k, a, lda}, alpha, x, incx, beta, y, incy);
  }
};

struct BlasSpmv : WithOrder<BlasSpmv> {
  EBB_DETAIL_BLAS(spmv);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Count n, Scalar<T> alpha, const T* a, const T* x, Count incx, Scalar<T> beta,
                  T* y, Count incy, Lengths...) {
    multiply_symmetric<Storage::packed, T>({order, part, n, n, a, 0}, alpha, x, incx, beta, y, incy);
  }
};

struct BlasTrmv : FullTriangle<false> {
  EBB_DETAIL_BLAS(trmv);
};
struct BlasTrsv : FullTriangle<true> {
  EBB_DETAIL_BLAS(trsv);
};
struct BlasTbmv : BandTriangle<false> {
  EBB_DETAIL_BLAS(tbmv);
};
struct BlasTbsv : BandTriangle<true> {
  EBB_DETAIL_BLAS(tbsv);
};
struct BlasTpmv : PackedTriangle<false> {
  EBB_DETAIL_BLAS(tpmv);
};
struct BlasTpsv : PackedTriangle<true> {
  EBB_DETAIL_BLAS(tpsv);
};

struct BlasGer : WithOrder<BlasGer> {
  EBB_DETAIL_BLAS(ger);
  template <class T>
  static void run(Order order, Count m, Count n, Scalar<T> alpha, const T* x, Count incx, const T* y, Count incy, T* a,
                  Count lda) {
    add_outer<Storage::full, T>({order, m, n, m, n, a, lda}, alpha, {m, x, incx}, {n, y, incy});
  }
};

struct BlasSyr : WithOrder<BlasSyr> {
  EBB_DETAIL_BLAS(syr);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Count n, Scalar<T> alpha, const T* x, Count incx, T* a, Count lda,
                  Lengths...) {
    add_outer<Storage::full, T>({order, part, n, n, a, lda}, alpha, {n, x, incx}, {n, x, incx});
  }
};

struct BlasSpr : WithOrder<BlasSpr> {
  EBB_DETAIL_BLAS(spr);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Count n, Scalar<T> alpha, const T* x, Count incx, T* a, Lengths...) {
    add_outer<Storage::packed, T>({order, part, n, n, a, 0}, alpha, {n, x, incx}, {n, x, incx});
  }
};

struct BlasSyr2 : WithOrder<BlasSyr2> {
  EBB_DETAIL_BLAS(syr2);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Count n, Scalar<T> alpha, const T* x, Count incx, const T* y, Count incy,
                  T* a, Count lda, Lengths...) {
    add_both_outers<Storage::full, T>({order, part, n, n, a, lda}, alpha, {n, x, incx}, {n, y, incy});
  }
};

struct BlasSpr2 : WithOrder<BlasSpr2> {
  EBB_DETAIL_BLAS(spr2);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Count n, Scalar<T> alpha, const T* x, Count incx, const T* y, Count incy,
                  T* a, Lengths...) {
    add_both_outers<Storage::packed, T>({order, part, n, n, a, 0}, alpha, {n, x, incx}, {n, y, incy});
  }
};

struct BlasGemm : WithOrder<BlasGemm> {
  EBB_DETAIL_BLAS(gemm);
  template <class T, class... Lengths>
  static void run(Order order, Flag first, Flag second, Count m, Count n, Count k, Scalar<T> alpha, const T* a,
                  Count lda, const T* b, Count ldb, Scalar<T> beta, T* c, Count ldc, Lengths...) {
    const View<T> result = order.matrix(m, n, c, ldc);
    rescale<T>(beta, result);
    dense::add_product<T>(kernel<T>, alpha, order.matrix(first, m, k, a, lda), order.matrix(second, k, n, b, ldb),
                          result, order.is_by_rows != first.transposes());
  }
};

/// Multiplies from the right by transposing: B A is the transpose of A B'.
struct BlasSymm : WithOrder<BlasSymm> {
  EBB_DETAIL_BLAS(symm);
  template <class T, class... Lengths>
  static void run(Order order, Flag side, Flag part, Count m, Count n, Scalar<T> alpha, const T* a, Count lda,
                  const T* b, Count ldb, Scalar<T> beta, T* c, Count ldc, Lengths...) {
    const View<T> result = order.matrix(m, n, c, ldc).transposed_if(side.is('R'));
    rescale<T>(beta, result);
    dense::add_product<T>(kernel<T>, alpha,
                          dense::symmetric_from<T>(order.matrix(result.rows, result.rows, a, lda), part.is('L')).view(),
                          order.matrix(m, n, b, ldb).transposed_if(side.is('R')), result);
  }
};

struct BlasSyrk : WithOrder<BlasSyrk> {
  EBB_DETAIL_BLAS(syrk);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Flag operation, Count n, Count k, Scalar<T> alpha, const T* a, Count lda,
                  Scalar<T> beta, T* c, Count ldc, Lengths...) {
    const View<T> result = order.matrix(n, n, c, ldc);
    const View<const T> left = order.matrix(operation, n, k, a, lda);
    triangle(part).for_each(result, [&](Index i, Index j) { rescale<T>(beta, result(i, j)); });
    dense::add_product_to_triangle<T>(kernel<T>, alpha, left, left.transposed(), result, triangle(part));
  }
};

struct BlasSyr2k : WithOrder<BlasSyr2k> {
  EBB_DETAIL_BLAS(syr2k);
  template <class T, class... Lengths>
  static void run(Order order, Flag part, Flag operation, Count n, Count k, Scalar<T> alpha, const T* a, Count lda,
                  const T* b, Count ldb, Scalar<T> beta, T* c, Count ldc, Lengths...) {
    const View<T> result = order.matrix(n, n, c, ldc);
    dense::Matrix<T> product(n, n);
    dense::add_product<T>(kernel<T>, alpha, order.matrix(operation, n, k, a, lda),
                          order.matrix(operation, n, k, b, ldb).transposed(), product.view());
    triangle(part).for_each(result, [&](Index i, Index j) {
      rescale<T>(beta, result(i, j));
      result(i, j) += product(i, j) + product(j, i);
    });
  }
};

struct BlasTrmm : TriangleTimesMatrix<false> {
  EBB_DETAIL_BLAS(trmm);
};
struct BlasTrsm : TriangleTimesMatrix<true> {
  EBB_DETAIL_BLAS(trsm);
};

}  // namespace ebb::detail::stand_ins

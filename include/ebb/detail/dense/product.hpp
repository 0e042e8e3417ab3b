// Differentiates the product of two matrices, in which all the other dense routines spend their time.
#pragma once

#include <ebb/detail/dense/matrix_view.hpp>
#include <ebb/detail/maths/formulas.hpp>

namespace ebb::detail::dense {

/// A library's kernel for c += alpha a b. No matrix is empty, c has contiguous (*whole*) columns, and a and b have
/// contiguous columns or rows.
template <class T>
using Kernel = void (*)(T alpha, View<const T> a, View<const T> b, View<T> c);

/// c += alpha a b, in any layouts.
template <class T>
void multiply(Kernel<T> kernel, typename Unchanged<T>::Type alpha, ConstView<T> a, ConstView<T> b, View<T> c) {
  const auto fits = [](auto m) { return m.has_whole_columns() || m.transposed().has_whole_columns(); };
  if (c.is_empty() || a.is_empty()) return;
  if (!fits(a)) return multiply(kernel, alpha, Matrix<T>(a).view(), b, c);
  if (!fits(b)) return multiply(kernel, alpha, a, Matrix<T>(b).view(), c);
  if (c.has_whole_columns()) return kernel(alpha, a, b, c);
  if (fits(c)) return kernel(alpha, b.transposed(), a.transposed(), c.transposed());
  Matrix<T> product(c.rows, c.columns);
  kernel(alpha, a, b, product.view());
  add(product.view(), c);
}

/// c += alpha a b within a derivative, where zero times anything must be zero.
template <class T>
void multiply_safely(Kernel<T> kernel, typename Unchanged<T>::Type alpha, ConstView<T> a, ConstView<T> b, View<T> c) {
  if (alpha == 0 || is_zero(a) || is_zero(b)) return;
  if (is_finite(a) && is_finite(b) && is_finite(view(Layout::by_columns(1, 1), &alpha)))
    return multiply(kernel, alpha, a, b, c);
  for_each_entry(c, [&](Index i, Index j) {
    for (Index k = 0; k < a.columns; ++k)
      if (a(i, k) != 0 && b(k, j) != 0) c(i, j) += alpha * a(i, k) * b(k, j);
  });
}

/// c += alpha a b for the lower triangle of a square c. The diagonal is included if `has_diagonal` is set.
template <class T>
void multiply_into_lower(Kernel<T> kernel, typename Unchanged<T>::Type alpha, ConstView<T> a, ConstView<T> b, View<T> c,
                         bool has_diagonal = true) {
  constexpr Index smallest = 32;
  const Index n = c.rows;
  const Index depth = a.columns;
  if (depth == 1) {
    const View<T> m = c.transposed_if(c.down > c.across);
    const bool is_lower = c.down <= c.across;
    const View<const T> x = is_lower ? a : b.transposed();
    for (Index j = 0; j < n; ++j) {
      const T factor = alpha * (is_lower ? b(0, j) : a(j, 0));
      const Index end = is_lower ? n : j + has_diagonal;
      for (Index i = is_lower ? j + !has_diagonal : 0; i < end; ++i) m(i, j) += x(i, 0) * factor;
    }
  } else if (n <= smallest) {
    T entries[smallest * smallest];
    std::fill_n(entries, n * n, T{0});
    const View<T> product = view(Layout::by_columns(n, n), entries);
    multiply(kernel, alpha, a, b, product);
    for (Index j = 0; j < n; ++j)
      for (Index i = j + !has_diagonal; i < n; ++i) c(i, j) += product(i, j);
  } else {
    const Index h = (n / 2) & ~Index{7};
    const Index r = n - h;
    multiply_into_lower(kernel, alpha, a.block(0, 0, h, depth), b.block(0, 0, depth, h), c.block(0, 0, h, h),
                        has_diagonal);
    multiply(kernel, alpha, a.block(h, 0, r, depth), b.block(0, 0, depth, h), c.block(h, 0, r, h));
    multiply_into_lower(kernel, alpha, a.block(h, 0, r, depth), b.block(0, h, depth, r), c.block(h, h, r, r),
                        has_diagonal);
  }
}

/// c += alpha a b by dot products, which suits an a with contiguous rows.
template <class T>
void multiply_by_rows(T alpha, View<const T> a, View<const T> b, View<T> c) {
  EBB_DETAIL_ANY_ORDER
  for (Index j = 0; j < c.columns; ++j)
    for (Index i = 0; i < c.rows; ++i) {
      T sum = 0;
      for (Index k = 0; k < a.columns; ++k) sum += a(i, k) * b(k, j);
      c(i, j) += alpha * sum;
    }
}

/// c += alpha a b for an a with contiguous columns. It takes four terms at a time, so the loops do not wait for memory.
template <class T>
void multiply_by_columns(T alpha, View<const T> a, View<const T> b, View<T> c) {
  const Index depth = a.columns;
  for (Index j = 0; j < c.columns; ++j) {
    for (Index k = 0; k < depth - 3; k += 4) {
      const T terms[] = {alpha * b(k, j), alpha * b(k + 1, j), alpha * b(k + 2, j), alpha * b(k + 3, j)};
      for (Index i = 0; i < c.rows; ++i)
        c(i, j) +=
            (a(i, k) * terms[0]) + (a(i, k + 1) * terms[1]) + (a(i, k + 2) * terms[2]) + (a(i, k + 3) * terms[3]);
    }
    for (Index k = depth - (depth % 4); k < depth; ++k) {
      const T term = alpha * b(k, j);
      for (Index i = 0; i < c.rows; ++i) c(i, j) += a(i, k) * term;
    }
  }
}

/// The routine for C += alpha A B, whose tangent is dC += dalpha A B + alpha dA B + alpha A dB.
template <class T>
struct Product {
  Kernel<T> kernel;
  Layout left;
  Layout right;
  Layout result;
  bool is_by_rows;  ///< Set if A is stored by rows. The optimiser often knows this but not the strides.

  void plain(const T* alpha, const T* a, const T* b, T* c) const {
    multiply(kernel, *alpha, view(left, a), view(right, b), view(result, c));
  }

  void general(const T* alpha, const T* a, const T* b, T* c) const {
    if (is_by_rows) return multiply_by_rows(*alpha, view(left, a), view(right, b), view(result, c));
    multiply_by_columns(*alpha, view(left, a), view(right, b), view(result, c));
  }

  void forward(Operand<const T> alpha, Operand<const T> a, Operand<const T> b, Operand<T> c) const {
    const auto add_term = [&](T factor, const T* first, const T* second) {
      multiply_safely(kernel, factor, view(left, first), view(right, second), view(result, c.derivative));
    };
    if (alpha.derivative) add_term(*alpha.derivative, a.data, b.data);
    if (a.derivative) add_term(*alpha.data, a.derivative, b.data);
    if (b.derivative) add_term(*alpha.data, a.data, b.derivative);
    plain(alpha.data, a.data, b.data, c.data);
  }

  auto primal(Arena& tape, Operand<const T> alpha, Operand<const T> a, Operand<const T> b, Operand<T> c) const {
    plain(alpha.data, a.data, b.data, c.data);
    return [*this, factor = *alpha.data, a = keep(tape, left, a, b.derivative || alpha.derivative),
            b = keep(tape, right, b, a.derivative || alpha.derivative)](T* d_alpha, T* da, T* db, const T* dc) {
      const View<const T> seed = view(result, dc);
      if (da) multiply_safely(kernel, factor, seed, b.transposed(), view(left, da));
      if (db) multiply_safely(kernel, factor, a.transposed(), seed, view(right, db));
      if (!d_alpha) return;
      Matrix<T> terms(a.rows, a.columns);
      multiply_safely(kernel, 1, seed, b.transposed(), terms.view());
      for_each_entry(
          a, [&](Index i, Index j) { *d_alpha += terms(i, j) != 0 && a(i, j) != 0 ? terms(i, j) * a(i, j) : 0; });
    };
  }
};

// The functions from here on are for stand-ins: Ebb differentiates them.

/// c += alpha a b.
template <class T>
void add_product(Kernel<T> kernel, T alpha, ConstView<T> a, ConstView<T> b, View<T> c, bool is_by_rows = false) {
  run_routine(Product<T>{kernel, a, b, c, is_by_rows}, Entries<const T>{&alpha, 1}, a.entries(), b.entries(),
              c.entries());
}

/// Selects the lower or upper triangle of a matrix, and says what its diagonal holds.
struct Triangle {
  enum class Diagonal : std::uint8_t { stored, ones, zeros };

  bool is_lower;
  Diagonal diagonal = Diagonal::stored;

  [[nodiscard]] Triangle transposed_if(bool is_wanted) const { return {is_lower != is_wanted, diagonal}; }

  /// Calls `use(row, column)` for each entry that is stored.
  template <class Use>
  void for_each(const Layout& layout, const Use& use) const {
    const Index skipped = diagonal == Diagonal::stored ? 0 : 1;
    for (Index j = 0; j < layout.columns; ++j) {
      const Index end = is_lower ? layout.rows : std::min(layout.rows, j + 1 - skipped);
      for (Index i = is_lower ? j + skipped : 0; i < end; ++i) use(i, j);
    }
  }
};

template <class T>
Matrix<T> triangle_of(ConstView<T> a, Triangle triangle) {
  Matrix<T> whole(a.rows, a.columns);
  triangle.for_each(a, [&](Index i, Index j) { whole(i, j) = a(i, j); });
  if (triangle.diagonal == Triangle::Diagonal::ones)
    for (Index i = 0; i < std::min(a.rows, a.columns); ++i) whole(i, i) = 1;
  return whole;
}

template <class T>
Matrix<T> symmetric_from(ConstView<T> a, bool is_lower) {
  Matrix<T> whole(a.rows, a.columns);
  Triangle{is_lower}.for_each(a, [&](Index i, Index j) { whole(i, j) = whole(j, i) = a(i, j); });
  return whole;
}

/// c += alpha a b, for one triangle of c only.
template <class T>
void add_product_to_triangle(Kernel<T> kernel, T alpha, ConstView<T> a, ConstView<T> b, View<T> c, Triangle triangle) {
  Matrix<T> product(c.rows, c.columns);
  add_product(kernel, alpha, a, b, product.view());
  triangle.for_each(c, [&](Index i, Index j) { c(i, j) += product(i, j); });
}

}  // namespace ebb::detail::dense

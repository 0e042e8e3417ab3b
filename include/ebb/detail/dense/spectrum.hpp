// Differentiates the eigenvalues L and eigenvectors X of a symmetric matrix A, of which only the lower triangle is
// read. With M = X' dA X,
//
//   dL_j = M_jj      dX = X (F o M)      F_ij = 1 / (L_j - L_i), or 0 where the two are equal
#pragma once

#include <ebb/detail/dense/eigenpairs.hpp>
#include <ebb/detail/dense/lu.hpp>

namespace ebb::detail::dense {

/// The routine for a symmetric eigenproblem. `Library()(a, values, vectors)` solves it, and returns 0 on success. It
/// computes no vectors if `vectors` is null.
template <class T, class Library>
struct Spectrum {
  Kernel<T> kernel;
  Layout layout;
  bool wants_vectors;

  void plain(const T* a, T* values, T* vectors, Index* status) const {
    *status = call_passively<Library>(view(layout, a), values, wants_vectors ? vectors : nullptr);
  }

  void general(const T* entries, T* values, T* vectors, Index* status) const {
    const Index n = layout.rows;
    Matrix<T> a = symmetric_from<T>(view(layout, entries), true);
    Matrix<T> found(n, n + 1);
    *status = call_passively<Library>(a.view(), &found(0, n), &found(0, 0));
    Eigenpairs<T> pairs(found.view().block(0, 0, n, n), n, [&](Index j) { return found(j, n); });
    pairs.refine(derivative_order(witness_of<T>(a.view())), wants_vectors,
                 [&](const T* x, T* y) { add_image(a.view(), x, y); });
    for (Index j = 0; j < n; ++j) values[j] = pairs.value(j);
    if (wants_vectors) copy(pairs.vectors(), square(vectors));
  }

  void forward(Operand<const T> a, Operand<T> values, Operand<T> vectors, Operand<Index> status) const {
    const Index n = layout.rows;
    Matrix<T> own(wants_vectors ? 0 : n, n);
    const View<T> x = wants_vectors ? square(vectors.data) : own.view();
    *status.data = call_passively<Library>(view(layout, a.data), values.data, x.data);
    Matrix<T> image(n, n);
    if (a.derivative) multiply(kernel, 1, symmetric_from<T>(view(layout, a.derivative), true).view(), x, image.view());
    std::fill_n(values.derivative, n, T{0});
    for_each_entry(x, [&](Index i, Index j) { values.derivative[j] += x(i, j) * image(i, j); });
    if (!wants_vectors) return;
    Matrix<T> turns(n, n);
    multiply(kernel, 1, x.transposed(), image.view(), turns.view());
    divide_by_gaps(turns.view(), values.data);
    std::fill_n(vectors.derivative, n * n, T{0});
    multiply(kernel, 1, x, turns.view(), square(vectors.derivative));
  }

  auto primal(Arena& tape, Operand<const T> a, Operand<T> values, Operand<T> vectors, Operand<Index> status) const {
    plain(a.data, values.data, vectors.data, status.data);
    return
        [*this, a = keep(tape, layout, a, !wants_vectors), x = keep(tape, square(vectors.data), vectors, wants_vectors),
         values = keep(tape, Layout::by_columns(layout.rows, 1), values).data](T* da, T* d_values, T* dx, Index*) {
          const Index n = layout.rows;
          if (da && wants_vectors && !is_zero(square(dx))) {
            through_vectors(x, values, d_values, square(dx), view(layout, da));
          } else if (da) {
            through_values(a, x, values, d_values, view(layout, da));
          }
          std::fill_n(d_values, n, T{0});
          if (wants_vectors) std::fill_n(dx, n * n, T{0});
        };
  }

 private:
  template <class Entry>
  View<Entry> square(Entry* data) const {
    return {Layout::by_columns(layout.rows, layout.rows), data};
  }

  [[nodiscard]] Repeats<T> repeats_in(const T* values) const {
    return {layout.rows, layout.rows, layout.rows, [&](Index j) { return values[j]; }};
  }

  void divide_by_gaps(View<T> m, const T* values) const {
    const Repeats<T> repeats = repeats_in(values);
    for_each_entry(m, [&](Index i, Index j) {
      m(i, j) = repeats.are_equal(values[j], values[i]) ? 0 : m(i, j) / (values[j] - values[i]);
    });
  }

  /// Adds left right' to the adjoint of a symmetric matrix, in which each entry below the diagonal stands for two.
  void add_symmetric(View<const T> left, View<const T> right, View<T> da) const {
    multiply_into_lower(kernel, 1, left, right.transposed(), da);
    multiply_into_lower(kernel, 1, right, left.transposed(), da, false);
  }

  void through_vectors(View<const T> x, const T* values, const T* d_values, View<const T> dx, View<T> da) const {
    const Index n = layout.rows;
    Matrix<T> turns(n, n);
    multiply(kernel, 1, x.transposed(), dx, turns.view());
    divide_by_gaps(turns.view(), values);
    for (Index j = 0; j < n; ++j) turns(j, j) = d_values[j];
    Matrix<T> left(n, n);
    multiply(kernel, 1, x, turns.view(), left.view());
    add_symmetric(left.view(), x, da);
  }

  /// Propagates the adjoints of the eigenvalues alone. Only those with a non-zero adjoint need their vectors, and a few
  /// vectors are cheaper to find one by one.
  void through_values(View<const T> a, View<const T> x, const T* values, const T* d_values, View<T> da) const {
    constexpr Index most_alone = 8;
    constexpr Index smallest = 32;
    const Index n = layout.rows;
    const Repeats<T> repeats = repeats_in(values);
    std::vector<Index> used;
    for (Index j = 0; j < n; ++j)
      if (d_values[j] != 0) used.push_back(j);
    if (used.empty()) return;
    const auto count = static_cast<Index>(used.size());
    const auto is_close = [&](Index j) {
      const T least = 16 * std::sqrt(std::numeric_limits<T>::epsilon()) * repeats.largest();
      return (j > 0 && values[j] - values[j - 1] <= least) || (j + 1 < n && values[j + 1] - values[j] <= least);
    };
    const bool iterates =
        !wants_vectors && n > smallest && count <= most_alone && std::none_of(used.begin(), used.end(), is_close);
    Matrix<T> all(n, wants_vectors || iterates ? 0 : n + 1);
    if (!wants_vectors && !iterates) call_passively<Library>(a, &all(0, n), &all(0, 0));
    Matrix<T> chosen(n, count);
    Matrix<T> scaled(n, count);
    for (Index k = 0; k < count; ++k) {
      const View<T> vector = chosen.view().block(0, k, n, 1);
      iterates ? iterate(a, values[used[k]], repeats.largest(), vector)
               : copy((wants_vectors ? x : View<const T>(all.view())).block(0, used[k], n, 1), vector);
      for (Index i = 0; i < n; ++i) scaled(i, k) = d_values[used[k]] * vector(i, 0);
    }
    add_symmetric(scaled.view(), chosen.view(), da);
  }

  /// Finds an eigenvector by inverse iteration. The other eigenvalues are so far away that each step gains at least
  /// half of the digits.
  void iterate(View<const T> a, T value, T largest, View<T> x) const {
    constexpr int steps = 4;
    constexpr T epsilon = std::numeric_limits<T>::epsilon();
    const Index n = layout.rows;
    Matrix<T> shifted = symmetric_from<T>(a, true);
    for_each_entry(a, [&](Index i, Index j) { shifted(i, j) = (shifted(i, j) - (i == j ? value : 0)) / largest; });
    std::vector<Index> pivots(n + 1);
    Lu<T, Index>{kernel, shifted.view()}.plain(&shifted(0, 0), pivots.data(), &pivots[n]);
    for (Index i = 0; i < n; ++i) {
      if (std::fabs(shifted(i, i)) < epsilon) shifted(i, i) = epsilon;
      x(i, 0) = 2 + std::sin(T(i) * T(i));
    }
    for (int step = 0; step < steps; ++step) {
      exchange_rows(x, pivots.data(), 0, n);
      LuSolve<T, Index>{kernel, shifted.view(), x, 0}.plain(&shifted(0, 0), x.data);
      T sum = 0;
      for (Index i = 0; i < n; ++i) sum += x(i, 0) * x(i, 0);
      for (Index i = 0; i < n; ++i) x(i, 0) /= std::sqrt(sum);
    }
  }
};

/// Solves the eigenproblem for stand-ins, and returns the library's status. It skips `vectors` if that has no rows.
template <class Library, class T>
Index diagonalise(Kernel<T> kernel, ConstView<T> a, T* values, View<T> vectors) {
  const Index n = a.rows;
  std::vector<T> found(n);
  Matrix<T> found_vectors(vectors.rows, n);
  Index status = 0;
  if (n == 0) return status;
  run_routine(Spectrum<T, Library>{kernel, a, vectors.rows > 0}, a.entries(), Entries<T>{found.data(), n},
              found_vectors.view().entries(), Entries<Index>{&status, 1});
  const Repeats<T> repeats(n, n, n, [&](Index j) { return found[j]; });
  for (Index j = 0; j < n; ++j) values[j] = repeats.checked_value(found[j], j, found[0]);
  repeats.copy_checked(found_vectors.view(), vectors, found[0]);
  return status;
}

}  // namespace ebb::detail::dense

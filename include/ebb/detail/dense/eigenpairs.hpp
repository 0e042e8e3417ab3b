// Gives derivatives of every order to the eigenvalues, singular values and vectors that a library has found.
#pragma once

#include <cmath>
#include <ebb/detail/dense/matrix_view.hpp>
#include <ebb/detail/maths/formulas.hpp>

namespace ebb::detail::dense {

/// Finds the repeated values among `count` sorted eigenvalues. The remaining eigenvalues, up to `size`, are taken as 0.
template <class T>
class Repeats {
 public:
  /// Only the first `wanted` eigenvalues have vectors that are determined. The other eigenvalues are taken as 0 too.
  template <class Values>
  Repeats(Index size, Index count, Index wanted, const Values& value)
      : size_(size), count_(count), wanted_(wanted), first_values_(count) {
    for (Index j = 0; j < wanted; ++j) {
      first_values_[j] = constant(value(j));
      largest_ = std::fmax(largest_, std::fabs(first_values_[j]));
    }
  }

  /// Two eigenvalues count as equal if dividing by their gap would lose half of a smooth result's digits, or if the gap
  /// is itself rounding error.
  [[nodiscard]] bool are_equal(T a, T b) const {
    constexpr T epsilon = std::numeric_limits<T>::epsilon();
    return std::fabs(a - b) <= std::fmax(std::sqrt(epsilon) * std::fabs(a), 16 * epsilon * largest_);
  }

  [[nodiscard]] bool is_repeated(Index j) const {
    const T value = first_values_[j];
    return j < wanted_ &&
           ((j > 0 && are_equal(value, first_values_[j - 1])) ||
            (j + 1 < count_ && are_equal(value, first_values_[j + 1])) || (count_ < size_ && are_equal(value, 0)));
  }

  [[nodiscard]] T largest() const { return largest_; }

  /// Returns `value`, whose second derivative is an error if it is repeated. Equal eigenvalues have first derivatives
  /// only as a set, which is enough for a symmetric function of them.
  [[nodiscard]] T checked_value(T value, Index j, T witness) const {
    return checked(value, derivative_order(witness) > 1 && is_repeated(j), witness,
                   "a repeated eigenvalue or singular value has no second derivative of its own; write the result "
                   "without the decomposition, as a trace, a determinant or a solve, or move the values apart");
  }

  void copy_checked(ConstView<T> vectors, View<T> to, T witness) const {
    for (Index j = 0; j < to.columns; ++j) {
      const bool fails = is_repeated(j);
      for (Index i = 0; i < to.rows; ++i)
        to(i, j) =
            checked(vectors(i, j), fails, witness,
                    "the vectors of a repeated eigenvalue or singular value have no derivative; ask for the values "
                    "only, or write the result as a solve, a matrix exponential or a fixed number of Newton steps");
    }
  }

 protected:
  Index size_;
  Index count_;
  Index wanted_;
  T largest_ = 0;
  std::vector<T> first_values_;
};

/// Some orthonormal eigenvectors x of a symmetric matrix A, and their eigenvalues l. Starting from the library's
/// vectors X and values L, each step makes one more order of their derivatives exact:
///
///   l_j = x_j' A x_j / x_j' x_j
///   x_j += X_j (1 - x_j' x_j) / 2 + the sum over i != j of X_i X_i' (A x_j - l_j x_j) / (L_j - L_i)
template <class T>
class Eigenpairs : public Repeats<T> {
  using Repeats<T>::size_, Repeats<T>::count_, Repeats<T>::first_values_;

 public:
  template <class Values>
  Eigenpairs(ConstView<T> vectors, Index wanted, const Values& value)
      : Repeats<T>(vectors.rows, vectors.columns, wanted, value),
        first_vectors_(size_ * count_),
        vectors_(size_ * count_),
        values_(count_) {
    for (Index j = 0; j < count_; ++j) {
      values_[j] = first_values_[j];
      for (Index i = 0; i < size_; ++i)
        vectors_[(j * size_) + i] = first_vectors_[(j * size_) + i] = constant(vectors(i, j));
    }
  }

  /// Makes the derivatives exact up to `order`, or for the vectors one order less unless `wants_vectors` is set.
  /// `multiply(x, y)` adds A x to y.
  template <class Multiply>
  void refine(int order, bool wants_vectors, const Multiply& multiply) {
    for (int step = 1; step <= order; ++step) {
      std::vector<T> residuals(size_ * count_);
      for (Index j = 0; j < count_; ++j) {
        const T* x = &vectors_[j * size_];
        T* residual = &residuals[j * size_];
        multiply(x, residual);
        values_[j] = like(first_values_[j], dot(x, residual) / dot(x, x));
        for (Index i = 0; i < size_; ++i) residual[i] -= values_[j] * x[i];
      }
      if (wants_vectors || step < order) correct(residuals);
    }
  }

  [[nodiscard]] T value(Index j) const { return values_[j]; }
  [[nodiscard]] View<const T> vectors() const { return {Layout::by_columns(size_, count_), vectors_.data()}; }

 private:
  T dot(const T* a, const T* b) const {
    T sum = 0;
    for (Index i = 0; i < size_; ++i) sum += a[i] * b[i];
    return sum;
  }

  void correct(const std::vector<T>& residuals) {
    std::vector<T> changes(size_ * count_);
    for (Index j = 0; j < count_; ++j) {
      const T* residual = &residuals[j * size_];
      T* change = &changes[j * size_];
      const T own = first_values_[j];
      const T outside = count_ < size_ && !this->are_equal(own, 0) ? 1 / own : 0;
      for (Index k = 0; k < size_; ++k) change[k] = outside * residual[k];
      for (Index i = 0; i < count_; ++i) {
        const T* basis = &first_vectors_[i * size_];
        const T along = dot(basis, residual);
        const T weight = this->are_equal(own, first_values_[i])
                             ? (T(i == j) - dot(&vectors_[i * size_], &vectors_[j * size_])) / 2
                             : along / (own - first_values_[i]);
        for (Index k = 0; k < size_; ++k) change[k] += (weight - (outside * along)) * basis[k];
      }
    }
    for (Index k = 0; k < size_ * count_; ++k) vectors_[k] = like(first_vectors_[k], vectors_[k] + changes[k]);
  }

  std::vector<T> first_vectors_;
  std::vector<T> vectors_;
  std::vector<T> values_;
};

/// y += A x.
template <class T>
void add_image(ConstView<T> a, const T* x, T* y) {
  for_each_entry(a, [&](Index i, Index j) { y[i] += a(i, j) * x[j]; });
}

/// Returns a number that depends on every entry, as the witness for `derivative_order` and `checked`.
template <class T>
T witness_of(View<const T> a) {
  T sum = 0;
  for_each_entry(a, [&](Index i, Index j) { sum += a(i, j); });
  return sum;
}

/// Gives the singular `values` of A their derivatives. The right singular `vectors` are eigenvectors of A' A, and are
/// returned with their derivatives.
template <class T>
Eigenpairs<T> refine_singular(ConstView<T> a, T* values, ConstView<T> vectors, bool wants_vectors, T witness) {
  const Index count = std::min(a.rows, a.columns);
  Eigenpairs<T> pairs(vectors, count, [&](Index j) { return values[j] * values[j]; });
  pairs.refine(derivative_order(witness), wants_vectors, [&](const T* x, T* y) {
    std::vector<T> image(a.rows);
    add_image(a, x, image.data());
    add_image(a.transposed(), image.data(), y);
  });
  for (Index j = 0; j < count; ++j) {
    const T value = constant(values[j]);
    values[j] = value > 0 ? like(value, std::sqrt(pairs.checked_value(pairs.value(j), j, witness))) : value;
  }
  return pairs;
}

}  // namespace ebb::detail::dense

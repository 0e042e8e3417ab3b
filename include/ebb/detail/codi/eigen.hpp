// The linear systems of Eigen, dense and sparse. A program derives from one, and adds `solveSystem`.
#pragma once

#include <ebb/detail/codi/linear_system.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

template <class Number, template <class> class MatrixOf, template <class> class VectorOf>
struct EigenLinearSystemTypes {
  using Type = Number;
  using Matrix = MatrixOf<Type>;
  using MatrixReal = MatrixOf<RealTraits::Real<Type>>;
  using MatrixIdentifier = MatrixOf<int>;
  using Vector = VectorOf<Type>;
  using VectorReal = VectorOf<RealTraits::Real<Type>>;
  using VectorIdentifier = VectorOf<int>;
};

namespace detail {

template <class Matrix, class = void>
inline constexpr bool is_sparse = false;
template <class Matrix>
inline constexpr bool is_sparse<Matrix, std::void_t<decltype(std::declval<Matrix&>().makeCompressed())>> = true;

/// Calls `use(i, j)` for each stored entry.
template <class Matrix, class Use>
void for_each_entry(const Matrix& matrix, const Use& use) {
  if constexpr (is_sparse<Matrix>) {
    for (std::ptrdiff_t outer = 0; outer < matrix.outerSize(); ++outer)
      for (typename Matrix::InnerIterator entry(matrix, outer); entry; ++entry) use(entry.row(), entry.col());
  } else {
    for (std::ptrdiff_t j = 0; j < matrix.cols(); ++j)
      for (std::ptrdiff_t i = 0; i < matrix.rows(); ++i) use(i, j);
  }
}

/// Returns a new matrix or vector of zeros, with the model's shape and pattern.
template <class Made, class Model>
Made* zeros_like(const Model& model) {
  using Entry = typename Made::Scalar;
  return new Made(model.unaryExpr([](const auto&) { return Entry(0); }));
}

}  // namespace detail

template <class Number, template <class> class MatrixOf, template <class> class VectorOf>
struct EigenLinearSystem : LinearSystemInterface<EigenLinearSystemTypes<Number, MatrixOf, VectorOf>> {
  using Real = RealTraits::Real<Number>;
  using MatrixReal = MatrixOf<Real>;
  using VectorReal = VectorOf<Real>;

  // clang-format off
  template <class M> auto* createMatrixReal(M* model) { return detail::zeros_like<MatrixReal>(*model); }
  template <class M> auto* createMatrixIdentifier(M* model) { return detail::zeros_like<MatrixOf<int>>(*model); }
  template <class V> auto* createVectorReal(V* model) { return detail::zeros_like<VectorReal>(*model); }
  template <class V> auto* createVectorIdentifier(V* model) { return detail::zeros_like<VectorOf<int>>(*model); }
  // clang-format on

  void deleteMatrixReal(MatrixReal* matrix) { delete matrix; }
  void deleteMatrixIdentifier(MatrixOf<int>* matrix) { delete matrix; }
  void deleteVectorReal(VectorReal* vector) { delete vector; }
  void deleteVectorIdentifier(VectorOf<int>* vector) { delete vector; }

  template <class Use, class First, class... Rest>
  void iterateMatrix(Use use, First* first, Rest*... rest) {
    detail::for_each_entry(*first, [&](auto i, auto j) { use(first->coeffRef(i, j), rest->coeffRef(i, j)...); });
  }

  template <class Use, class... Vectors>
  void iterateVector(Use use, Vectors*... vectors) {
    iterateMatrix(use, vectors...);
  }

  template <class Use>
  void iterateDyadic(Use use, MatrixOf<int>* ids, VectorReal* rows, VectorReal* columns) {
    detail::for_each_entry(*ids, [&](auto i, auto j) { use(ids->coeffRef(i, j), (*rows)(i), (*columns)(j)); });
  }

  MatrixReal* transposeMatrix(MatrixReal* matrix) { return new MatrixReal(matrix->transpose()); }

  void subtractMultiply(VectorReal* difference, const VectorReal* b, const MatrixReal* a, const VectorReal* x) {
    *difference = *b - (*a * *x);
  }
};

template <class Number, template <class> class MatrixOf, template <class> class VectorOf>
struct SparseEigenLinearSystem : EigenLinearSystem<Number, MatrixOf, VectorOf> {};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

// Computes the Jacobian or Hessian of a function of an Eigen vector or matrix, and returns it as an Eigen matrix.
#pragma once

#include <Eigen/SparseCore>
#include <ebb/ebb.hpp>
#include <optional>

namespace ebb {
namespace eigen {

/// Returns an Eigen view of `matrix`. The view copies nothing, so `matrix` must outlive it.
inline Eigen::Map<const Eigen::SparseMatrix<double, Eigen::RowMajor>> view(const Csr& matrix) {
  const auto entries = static_cast<Eigen::Index>(matrix.value.size());
  return {matrix.rows, matrix.columns, entries, matrix.row_start.data(), matrix.column.data(), matrix.value.data()};
}

}  // namespace eigen

namespace detail {

template <class Signature>
struct EigenSignature {
  static_assert(!std::is_same_v<Signature, Signature>, "ebb::eigen needs a function of one dense vector or matrix");
};

template <class R, class Parameter>
struct EigenSignature<R(Parameter)> {
  using Argument = std::decay_t<Parameter>;
  using Point = typename Argument::PlainObject;
  static_assert(std::is_same_v<typename Point::Scalar, double>, "ebb::eigen needs a matrix of doubles");
};

template <class F>
using PointOf = typename EigenSignature<SignatureOf<void, F>>::Point;

/// Adapts the user's callable to flat arrays. The argument keeps its own storage order, and the result is column-major.
template <class Site, class F>
struct OnEigen {
  using Argument = typename EigenSignature<SignatureOf<void, F>>::Argument;

  mutable F f;
  Eigen::Index rows;
  Eigen::Index columns;
  Eigen::Index outputs;

  /// Calls `f` once at `x` to learn the number of outputs.
  static OnEigen residual(F f, const PointOf<F>& x) {
    const Argument argument = x;
    const Eigen::Index outputs = call_written<Site>(f, argument).size();
    return {std::move(f), x.rows(), x.cols(), outputs};
  }

  static OnEigen objective(F f, const PointOf<F>& x) { return {std::move(f), x.rows(), x.cols(), 1}; }

  double operator()(const double* x) const {
    const Argument argument = Eigen::Map<const PointOf<F>>(x, rows, columns);
    return call_written<Site>(f, argument);
  }

  void operator()(const double* x, double* y) const {
    const Argument argument = Eigen::Map<const PointOf<F>>(x, rows, columns);
    const Eigen::MatrixXd result = call_written<Site>(f, argument);
    if (result.size() != outputs) fail("the size of this function's result changed; make a new matrix for each size");
    std::copy_n(result.data(), outputs, y);
  }
};

template <class Site, class F>
auto make_eigen_jacobian(F f) {
  return [f = std::move(f)](const PointOf<F>& x) {
    auto g = OnEigen<Site, F>::residual(f, x);
    Eigen::Matrix<double, Eigen::Dynamic, Eigen::Dynamic, Eigen::RowMajor> entries(g.outputs, x.size());
    make_jacobian<AroundAll<Site, F>>(std::move(g), entries.cols(), entries.rows())(x.data(), entries.data());
    return Eigen::MatrixXd(entries);
  };
}

template <class Site, class F>
auto make_eigen_hessian(F f) {
  return [f = std::move(f)](const PointOf<F>& x) {
    Eigen::MatrixXd entries(x.size(), x.size());
    make_hessian<AroundAll<Site, F>>(OnEigen<Site, F>::objective(f, x), x.size())(x.data(), entries.data());
    return entries;
  };
}

/// Returns a callable that makes a SparseMatrix at the first point and reuses it, with its pattern, at later points.
template <class Point, class Make>
auto keep_pattern(Make make) {
  return [make = std::move(make), matrix = std::optional<SparseMatrix>(),
          shape = std::pair<Eigen::Index, Eigen::Index>()](const Point& x) mutable {
    if (!matrix) {
      matrix = make(x);
      shape = {x.rows(), x.cols()};
    }
    if (shape != std::pair(x.rows(), x.cols()))
      fail("this point has another size than the first; make a new sparse matrix for each size");
    return Eigen::SparseMatrix<double>(eigen::view((*matrix)(x.data())));
  };
}

template <class Site, class F>
auto make_eigen_sparse_jacobian(F f) {
  return keep_pattern<PointOf<F>>([f = std::move(f)](const PointOf<F>& x) {
    const auto g = OnEigen<Site, F>::residual(f, x);
    return make_sparse_jacobian<AroundAll<Site, F>>(g, Dimension(x.size()), Dimension(g.outputs));
  });
}

template <class Site, class F>
auto make_eigen_sparse_hessian(F f) {
  return keep_pattern<PointOf<F>>([f = std::move(f)](const PointOf<F>& x) {
    return make_sparse_hessian<AroundAll<Site, F>>(OnEigen<Site, F>::objective(f, x), Dimension(x.size()));
  });
}

}  // namespace detail

namespace eigen {

#define EBB_DETAIL_EIGEN_REQUEST(name, Matrix)                   \
  template <class F, class Site = detail::Unresolved>            \
  EBB_DETAIL_MARK(request)                                       \
  std::function<Matrix(const detail::PointOf<F>& x)> name(F f) { \
    if constexpr (std::is_same_v<Site, detail::Unresolved>) {    \
      detail::unresolved<Site>(f);                               \
    } else {                                                     \
      return detail::make_eigen_##name<Site>(std::move(f));      \
    }                                                            \
  }

/// Each of these requests returns a function that computes the matrix at a point. `f` takes one dense vector or matrix
/// of doubles. For a Jacobian it returns a dense vector or matrix, and for a Hessian a number.
EBB_DETAIL_EIGEN_REQUEST(jacobian, Eigen::MatrixXd)
EBB_DETAIL_EIGEN_REQUEST(hessian, Eigen::MatrixXd)
EBB_DETAIL_EIGEN_REQUEST(sparse_jacobian, Eigen::SparseMatrix<double>)
EBB_DETAIL_EIGEN_REQUEST(sparse_hessian, Eigen::SparseMatrix<double>)
#undef EBB_DETAIL_EIGEN_REQUEST

}  // namespace eigen
}  // namespace ebb

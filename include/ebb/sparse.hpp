// Sparse Jacobians and Hessians of functions of one flat array.
#pragma once

#include <ebb/matrices.hpp>
#include <memory>

namespace ebb {

/// Compressed sparse rows. Row i has the entries from `row_start[i]` up to `row_start[i + 1]`, sorted by column.
struct Csr {
  int rows = 0;
  int columns = 0;
  std::vector<int> row_start;
  std::vector<int> column;
  std::vector<double> value;
  bool pattern_changed = false;  ///< Set if the pattern differs from the previous call's, and on the first call.
};

namespace detail {

// The ABI tags keep these classes apart from those of release 0.1.0, which a shared library may contain.
class [[gnu::abi_tag("v2")]] SparseEngine;

/// Describes a function to the runtime, which computes its sparse matrix.
struct [[gnu::abi_tag("v2")]] SparseModel {
  enum class Sweep : std::uint8_t { pattern, forward, reverse, hessian, plain };

  /// Runs one sweep. Only a pattern sweep uses the arena. The Hessian's sweep adds H dx to dy, and is the only one that
  /// does not write y.
  std::function<void(Sweep, Arena*, const double* x, double* y, double* dx, double* dy)> sweep;
  std::size_t inputs;
  std::size_t outputs;
  std::size_t forward_lanes;  ///< It is zero for a Hessian.
  std::size_t reverse_lanes;
  const char* place;  ///< The file and line of the request.
};

}  // namespace detail

/// A function that computes a sparse Jacobian or Hessian. Its sparsity pattern can grow between calls, but never
/// shrinks.
class [[gnu::abi_tag("v2")]] SparseMatrix {
 public:
  explicit SparseMatrix(detail::SparseModel model);
  SparseMatrix(const SparseMatrix& other);
  SparseMatrix(SparseMatrix&& other) noexcept;
  SparseMatrix& operator=(SparseMatrix other) noexcept;
  ~SparseMatrix();

  /// Computes the matrix at x. The result is valid until the next call.
  const Csr& operator()(const double* x);

  /// Adds the entries that the function has at x to the pattern, and computes no derivative.
  const Csr& add_pattern_at(const double* x);

  /// Returns the number of colours, which is how many directions and seeds one matrix takes.
  [[nodiscard]] std::size_t colours() const;

 private:
  [[nodiscard]] detail::SparseEngine& engine() const;

  std::unique_ptr<detail::SparseEngine> engine_;
};

namespace detail {

template <class Site, class G>
SparseMatrix make_sparse_jacobian(G g, std::size_t n, std::size_t m) {
  using Sweep = SparseModel::Sweep;
  auto sweep = [g = std::move(g)](Sweep which, Arena* arena, const double* x, double* y, double* dx,
                                  double* dy) mutable {
    if (which == Sweep::pattern) pattern_sweep<Site>(g, *arena, x, y, dx, dy);
    if (which == Sweep::forward) ForwardSweep<Site, G>::run(g, x, y, dx, dy);
    if (which == Sweep::reverse) ReverseSweep<Site, G>::run(g, x, y, dx, dy);
  };
  return SparseMatrix({std::move(sweep), n, m, ForwardSweep<Site, G>::lanes(), ReverseSweep<Site, G>::lanes(),
                       ForwardSweep<Site, G>::place()});
}

template <class G>
struct AsOutput {
  G* g;

  void operator()(const double* x, double* y) const { *y = (*g)(x); }
};

template <class Site, class G>
SparseMatrix make_sparse_hessian(G g, std::size_t n) {
  using Sweep = SparseModel::Sweep;
  auto sweep = [g = std::move(g)](Sweep which, Arena* arena, const double* x, double* y, double* dx,
                                  double* dy) mutable {
    AsOutput<G> output{&g};
    if (which == Sweep::pattern) pattern_sweep<Site>(output, *arena, x, y, dx, dy);
    if (which == Sweep::hessian) SecondOrder<Site, G>::add_product(g, x, dx, dy);
    if (which == Sweep::plain) output(x, y);
  };
  return SparseMatrix({std::move(sweep), n, 1, 0, 0, SecondOrder<Site, G>::template place<Mode::gradient>()});
}

}  // namespace detail

/// Returns a function that computes the sparse m by n Jacobian of `f(const double* x, double* y)`.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
SparseMatrix sparse_jacobian(F f, detail::Dimension n, detail::Dimension m) {
  EBB_DETAIL_MATRIX(make_sparse_jacobian, AsResidual, n, m)
}

/// Returns a function that computes both triangles of the sparse n by n Hessian of `double f(const double* x)`.
template <class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
SparseMatrix sparse_hessian(F f, detail::Dimension n) {
  EBB_DETAIL_MATRIX(make_sparse_hessian, AsObjective, n)
}

}  // namespace ebb

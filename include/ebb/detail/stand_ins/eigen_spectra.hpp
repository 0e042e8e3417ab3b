// Stand-ins for Eigen's symmetric eigenproblems and singular value decompositions. Eigen's iterations stop when the
// values have converged, which at a diagonal matrix is at once, so they would lose the derivatives.
#pragma once

#include <ebb/detail/dense/spectrum.hpp>
#include <ebb/detail/stand_ins/eigen_kernels.hpp>

namespace ebb::detail {

struct EigenSpectra : EigenDense {
 protected:
  /// Resizes `entries`, and returns a view of them with the layout of `model`.
  template <class Matrix>
  static auto view_like(const Matrix& model, std::vector<typename Matrix::Scalar>& entries) {
    entries.resize(model.size());
    return dense::view(Layout{model.rows(), model.cols(), model.rowStride(), model.colStride()}, entries.data());
  }

  /// Copies `entries` into `matrix`. One copy of a fixed length shows the analysis that the eigenvalues, which lie
  /// beside the vectors, are not touched.
  template <class Matrix, class T>
  static void store(const std::vector<T>& entries, Matrix& matrix) {
    if (!entries.empty()) std::memcpy(matrix.data(), entries.data(), matrix.size() * sizeof(T));
  }
};

template <bool IsDirect>
struct EigenSymmetricBy : EigenSpectra {
  static constexpr int compute_eigenvectors = 0x80;
  static constexpr int eigenvalues_only = 0x40;

  template <class Original, class Solver, class Input, class T = typename Solver::Scalar, IfReal<T> = 0,
            class Matrix = typename Solver::EigenvectorsType, class = decltype(std::declval<Input>().derived().array())>
  static Solver& call(Original /*original*/, Solver& solver, const Input& input, int options) {
    using Parts = Members<Solver>;
    const Matrix a = input.derived();
    const bool wants_vectors = (options & compute_eigenvectors) != 0;
    (solver.*Parts::values).resize(a.rows(), 1);
    (solver.*Parts::vectors).resize(a.rows(), a.rows());
    std::vector<T> vectors;
    const Index status = dense::diagonalise<Library<Solver>>(
        kernel<Original, T>, view_of(a), (solver.*Parts::values).data(),
        wants_vectors ? view_like(a, vectors) : dense::View<T>{{0, a.rows(), 1, 0}, nullptr});
    store(vectors, solver.*Parts::vectors);
    solver.*Parts::status = static_cast<decltype(solver.info())>(status);
    solver.*Parts::is_ready = true;
    solver.*Parts::has_vectors = wants_vectors;
    return solver;
  }

 private:
  template <class Solver>
  struct Members : Solver {
    static constexpr auto values = &Members::m_eivalues;
    static constexpr auto vectors = &Members::m_eivec;
    static constexpr auto status = &Members::m_info;
    static constexpr auto is_ready = &Members::m_isInitialized;
    static constexpr auto has_vectors = &Members::m_eigenvectorsOk;
  };

  template <class Solver>
  struct Library {
    using T = typename Solver::Scalar;

    Index operator()(dense::View<const T> a, T* values, T* vectors) const {
      typename Solver::EigenvectorsType whole;
      whole.resize(a.rows, a.rows);
      dense::copy(a, view_of(whole));
      Solver solver;
      if constexpr (IsDirect) {
        solver.computeDirect(whole, vectors ? compute_eigenvectors : eigenvalues_only);
      } else {
        solver.compute(whole, vectors ? compute_eigenvectors : eigenvalues_only);
      }
      std::copy_n(solver.eigenvalues().data(), a.rows, values);
      if (vectors)
        dense::copy(view_of(solver.eigenvectors()), dense::view(Layout::by_columns(a.rows, a.rows), vectors));
      return solver.info();
    }
  };
};

namespace stand_ins {

struct EigenSymmetric : EigenSymmetricBy<false> {
  static constexpr const char* names = "Eigen::SelfAdjointEigenSolver::compute";
};
struct EigenSymmetricDirect : EigenSymmetricBy<true> {
  static constexpr const char* names = "Eigen::SelfAdjointEigenSolver::computeDirect";
};

struct EigenSingular : EigenSpectra {
  static constexpr const char* names =
      "Eigen::JacobiSVD::compute Eigen::JacobiSVD::compute_impl Eigen::BDCSVD::compute Eigen::BDCSVD::compute_impl";

  template <class Original, class Svd, class Input, class T = typename Svd::Scalar, IfReal<T> = 0,
            class = decltype(std::declval<Input>().derived().array())>
  static Svd& call(Original original, Svd& svd, const Input& input, unsigned options) {
    constexpr unsigned compute_full_v = 0x10;
    using Matrix = typename Svd::MatrixType;
    const Matrix a = input.derived();
    const T witness = a.sum();
    const int order = derivative_order(witness);
    Matrix plain;
    plain.resize(a.rows(), a.cols());
    for (Index k = 0; k < a.size(); ++k) plain.data()[k] = constant(a.data()[k]);
    // The derivatives of the values need some vectors, even if the user does not.
    bool wants_vectors = true;
    for (;; options |= compute_full_v) {
      if constexpr (std::is_convertible_v<const Matrix*, const Input*>) {
        original(svd, plain, options);
      } else {
        original(svd, input, options);
      }
      if (order == 0 || svd.computeU() || svd.computeV() || !std::exchange(wants_vectors, false)) break;
    }
    if (order == 0 || svd.info() != 0) return svd;
    if (svd.computeU()) refine(view_of(a).transposed(), svd, svd.matrixU(), wants_vectors, witness);
    if (svd.computeV()) refine(view_of(a), svd, svd.matrixV(), wants_vectors, witness);
    return svd;
  }

 private:
  template <class Svd, class Vectors, class T>
  static void refine(dense::View<const T> a, Svd& svd, const Vectors& vectors, bool wants_vectors, T witness) {
    const auto pairs = dense::refine_singular(a, const_cast<T*>(svd.singularValues().data()), view_of(vectors),
                                              wants_vectors, witness);
    if (!wants_vectors) return;
    std::vector<T> entries;
    pairs.copy_checked(pairs.vectors(), view_like(vectors, entries), witness);
    store(entries, const_cast<Vectors&>(vectors));
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail

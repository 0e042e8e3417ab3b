// Stand-ins for the decompositions that are differentiated through Eigen's own iterations. Such an iteration *deflates*
// a matrix that falls into blocks: it takes no step across them, and so loses the derivatives between them. That is an
// error here.
#pragma once

#include <ebb/detail/stand_ins/eigen.hpp>

namespace ebb::detail {

struct EigenDeflation {
 protected:
  template <class Matrix>
  static auto square_at(const Matrix& m, std::ptrdiff_t i, std::ptrdiff_t j) {
    return constant(squared_size(m.coeff(i, j)));
  }

  /// Returns the square of the size below which an entry would leave less than half of the digits to a derivative.
  template <class Matrix, class T = typename Matrix::RealScalar>
  static T negligible(const Matrix& m) {
    return std::numeric_limits<T>::epsilon() * constant(m.squaredNorm());
  }

  /// Whether the block below the first `k` rows, and in the first `k` columns, is negligible.
  template <class Matrix>
  static bool splits_at(const Matrix& m, std::ptrdiff_t k) {
    return constant(m.bottomLeftCorner(m.rows() - k, k).squaredNorm()) <= negligible(m);
  }

  template <class Matrix>
  static auto witness_of(const Matrix& m) {
    return parts_of(m.sum()).first;
  }

  static constexpr const char* triangular =
      "Eigen's iteration takes no step at a matrix that is triangular in blocks, so it loses the derivative; use "
      "SelfAdjointEigenSolver or EigenSolver, or give the function a rule";
};

namespace stand_ins {

/// The functions of a matrix, such as `sqrt()` and `log()`, come here too.
struct EigenSchur : EigenDeflation {
  static constexpr const char* names =
      "Eigen::RealSchur::computeFromHessenberg Eigen::ComplexSchur::computeFromHessenberg";

  template <class Original, class Schur, class Hessenberg, class Basis, IfReal<typename Basis::RealScalar> = 0>
  static Schur& call(Original original, Schur& schur, const Hessenberg& h, const Basis& q, bool wants_basis) {
    const typename Hessenberg::PlainObject whole = h;
    const auto least = negligible(whole);
    bool splits = false;
    for (std::ptrdiff_t k = 1; k < whole.rows(); ++k) splits |= square_at(whole, k, k - 1) <= least;
    return original(*checked(&schur, splits, witness_of(whole), triangular), h, q, wants_basis);
  }
};

struct EigenQz : EigenDeflation {
  static constexpr const char* names = "Eigen::RealQZ::compute";

  template <class Original, class Qz, class Matrix, IfReal<typename Matrix::Scalar> = 0>
  static Qz& call(Original original, Qz& qz, const Matrix& a, const Matrix& b, bool wants_bases) {
    bool splits = false;
    for (std::ptrdiff_t k = 1; k < a.rows(); ++k) splits |= splits_at(a, k) && splits_at(b, k);
    return original(*checked(&qz, splits, witness_of(a) + witness_of(b), triangular), a, b, wants_bases);
  }
};

/// Blocks show as zeros in the singular vectors. The first derivatives of the values are right even there.
struct EigenComplexSingular : EigenDeflation {
  static constexpr const char* names =
      "Eigen::JacobiSVD::compute Eigen::JacobiSVD::compute_impl Eigen::BDCSVD::compute Eigen::BDCSVD::compute_impl";

  template <class Original, class Svd, class Input, IfReal<typename Svd::Scalar::value_type> = 0,
            class = decltype(std::declval<Input>().derived().array())>
  static Svd& call(Original original, Svd& svd, const Input& input, unsigned options) {
    original(svd, input, options);
    const auto witness = witness_of(input.derived());
    const bool has_vectors = svd.computeU() || svd.computeV();
    const bool splits = (svd.computeU() && has_zero(svd.matrixU())) || (svd.computeV() && has_zero(svd.matrixV()));
    return *checked(&svd, has_vectors ? splits : derivative_order(witness) > 1, witness,
                    "Eigen's iteration can lose this derivative of a complex singular value decomposition; use "
                    "SelfAdjointEigenSolver on A.adjoint() * A");
  }

 private:
  template <class Matrix>
  static bool has_zero(const Matrix& vectors) {
    const auto least = negligible(vectors);
    bool is_found = false;
    for (std::ptrdiff_t j = 0; j < vectors.cols(); ++j)
      for (std::ptrdiff_t i = 0; i < vectors.rows(); ++i) is_found |= square_at(vectors, i, j) <= least;
    return is_found;
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail

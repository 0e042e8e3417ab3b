// Stand-ins for Eigen's Hermitian and general eigenproblems. From the library's values L and vectors X, each step of
// the chord method makes one more order of their derivatives exact. With C = X^-1 (A x_j - l_j x_j),
//
//   l_j += C_j      x_j += the sum over i != j of X_i C_i / (L_j - L_i)
#pragma once

#include <ebb/detail/stand_ins/eigen_spectra.hpp>

namespace ebb::detail {

template <class Complex>
class GeneralEigenpairs {
  using T = typename Complex::value_type;
  using Index = dense::Index;

 public:
  /// `Library()(n, a, values, vectors)` solves the problem and returns Eigen's status. Both matrices are column-major.
  template <class Library, class Matrix>
  GeneralEigenpairs(Library /*library*/, const Matrix& matrix, bool is_hermitian)
      : n_(matrix.rows()), is_hermitian_(is_hermitian), first_(n_ * ((2 * n_) + 1)), values_(n_), vectors_(n_ * n_) {
    std::vector<Complex> a(n_ * n_);
    for (Index j = 0; j < n_; ++j)
      for (Index i = 0; i < n_; ++i) {
        const Complex entry = is_hermitian && i < j ? conj(Complex(matrix.coeff(j, i))) : Complex(matrix.coeff(i, j));
        a[at(i, j)] = is_hermitian && i == j ? Complex(entry.real()) : entry;
        witness_ += entry.real() + entry.imag();
      }
    status = call_passively<Decomposition<Library>>(n_, a.data(), first_.data());
    for (Index j = 0; j < n_; ++j) largest_ = std::fmax(largest_, abs(values_[j] = first_value(j)));
    std::copy_n(first_.begin(), n_ * n_, vectors_.begin());
    for (int step = status == 0 ? derivative_order(witness_) : 0; step > 0; --step) correct(a);
  }

  [[nodiscard]] Complex value(Index j) const {
    const bool fails = is_repeated(j) && (!is_hermitian_ || derivative_order(witness_) > 1);
    return exact(values_[j], first_value(j), fails,
                 "this repeated eigenvalue has no derivative of its own; write the result without the decomposition, "
                 "as a trace, a determinant or a solve, or move the values apart");
  }

  /// Calls `use(i, j, entry)` for each entry of the vectors. A vector keeps its length. Its phase is arbitrary, and is
  /// chosen to change least.
  template <class Use>
  void for_each_vector_entry(const Use& use) const {
    for (Index j = 0; j < n_; ++j) {
      const bool fails = is_repeated(j);
      Complex overlap = 0;
      T square = 0;
      T first_square = 0;
      for (Index i = 0; i < n_; ++i) {
        overlap += conj(vectors_[at(i, j)]) * first_[at(i, j)];
        square += norm_of(vectors_[at(i, j)]);
        first_square += norm_of(first_[at(i, j)]);
      }
      const Complex factor = overlap * std::sqrt(first_square / (square * norm_of(overlap)));
      for (Index i = 0; i < n_; ++i)
        use(i, j,
            exact(vectors_[at(i, j)] * factor, first_[at(i, j)], fails,
                  "the vectors of a repeated eigenvalue have no derivative; ask for the values only, or write the "
                  "result as a solve or a matrix exponential"));
    }
  }

  Index status = 0;

 private:
  /// Fills `all` with X, X^-1 and L, in that order.
  template <class Library>
  struct Decomposition {
    Index operator()(Index n, const Complex* a, Complex* all) const {
      const Index status = Library()(n, a, all + (2 * n * n), all);
      std::vector<Complex> x(all, all + (n * n));
      Complex* y = all + (n * n);
      for (Index j = 0; j < n; ++j) y[j * (n + 1)] = 1;
      // Invert X by Gauss-Jordan elimination on columns.
      for (Index i = 0; i < n; ++i) {
        Index best = i;
        for (Index j = i; j < n; ++j) best = abs(x[i + (j * n)]) > abs(x[i + (best * n)]) ? j : best;
        const Complex pivot = x[i + (best * n)];
        for (Complex* m : {x.data(), y})
          for (Index k = 0; k < n; ++k) m[k + (i * n)] = std::exchange(m[k + (best * n)], m[k + (i * n)]) / pivot;
        for (Index j = 0; j < n; ++j) {
          const Complex factor = j == i ? 0 : x[i + (j * n)];
          for (Complex* m : {x.data(), y})
            for (Index k = 0; k < n; ++k) m[k + (j * n)] -= factor * m[k + (i * n)];
        }
      }
      return status;
    }
  };

  static T norm_of(const Complex& z) { return (z.real() * z.real()) + (z.imag() * z.imag()); }
  [[nodiscard]] Index at(Index i, Index j) const { return i + (j * n_); }
  [[nodiscard]] Complex first_value(Index j) const { return first_[(2 * n_ * n_) + j]; }

  /// The computed copies of a general matrix's double eigenvalue may differ by the square root of the machine epsilon.
  [[nodiscard]] bool are_equal(Index i, Index j) const {
    const T precision = std::sqrt(std::numeric_limits<T>::epsilon());
    const T least = is_hermitian_ ? std::fmax(abs(first_value(j)), 16 * precision * largest_) : 4 * largest_;
    return abs(first_value(i) - first_value(j)) <= precision * least;
  }

  [[nodiscard]] bool is_repeated(Index j) const {
    for (Index i = 0; i < n_; ++i)
      if (i != j && are_equal(i, j)) return true;
    return false;
  }

  Complex exact(const Complex& formula, const Complex& value, bool fails, const char* problem) const {
    return {checked(like(value.real(), formula.real()), fails, witness_, problem),
            checked(like(value.imag(), formula.imag()), fails, witness_, problem)};
  }

  void correct(const std::vector<Complex>& a) {
    std::vector<Complex> residual(n_);
    for (Index j = 0; j < n_; ++j) {
      for (Index i = 0; i < n_; ++i) residual[i] = -values_[j] * vectors_[at(i, j)];
      for (Index k = 0; k < n_; ++k)
        for (Index i = 0; i < n_; ++i) residual[i] += a[at(i, k)] * vectors_[at(k, j)];
      for (Index i = 0; i < n_; ++i) {
        Complex along = 0;
        for (Index k = 0; k < n_; ++k) along += first_[(n_ * n_) + at(i, k)] * residual[k];
        along = {like(T{0}, along.real()), like(T{0}, along.imag())};
        if (i == j) values_[j] += along;
        if (are_equal(i, j)) continue;
        along *= Complex(1) / (first_value(j) - first_value(i));
        for (Index k = 0; k < n_; ++k) vectors_[at(k, j)] += along * first_[at(k, i)];
      }
    }
  }

  Index n_;
  bool is_hermitian_;
  T witness_ = 0;
  T largest_ = 0;
  std::vector<Complex> first_;
  std::vector<Complex> values_;
  std::vector<Complex> vectors_;
};

struct EigenGeneralSpectra : EigenSpectra {
 protected:
  template <class Solver>
  struct Members : Solver {
    static constexpr auto values = &Members::m_eivalues;
    static constexpr auto vectors = &Members::m_eivec;
    static constexpr auto is_ready = &Members::m_isInitialized;
    static constexpr auto has_vectors = &Members::m_eigenvectorsOk;
  };

  template <class Solver>
  struct Status : Solver {
    static constexpr auto member = &Status::m_info;
    static constexpr auto is_ready = &Status::m_isInitialized;
  };

  template <class Solver>
  static void set_status(Solver& solver, Index status) {
    solver.*Status<Solver>::member = static_cast<decltype(solver.info())>(status);
    solver.*Status<Solver>::is_ready = true;
  }

  template <class Solver, class Complex>
  struct Library {
    Index operator()(Index n, const Complex* a, Complex* values, Complex* vectors) const {
      typename Solver::MatrixType whole;
      whole.resize(n, n);
      for (Index k = 0; k < n * n; ++k) assign(whole(k % n, k / n), a[k]);
      // The constructor that takes a matrix is avoided, because this stand-in may have replaced its call of `compute`.
      Solver solver;
      solver.compute(whole);
      if (solver.info() != 0) return solver.info();
      const auto found = solver.eigenvectors().eval();
      for (Index k = 0; k < n; ++k) values[k] = solver.eigenvalues()[k];
      for (Index k = 0; k < n * n; ++k) vectors[k] = found(k % n, k / n);
      return 0;
    }
  };

  template <class Number, class Complex>
  static void assign(Number& to, const Complex& from) {
    if constexpr (std::is_floating_point_v<Number>) {
      to = from.real();
    } else {
      to = from;
    }
  }

  /// Sets the values and the vectors, and returns the status. A real matrix keeps the real and imaginary parts of a
  /// conjugate pair's first vector in two columns.
  template <class Complex, class Solver, class Input>
  static Index solve(Solver& solver, const Input& input, bool is_hermitian, bool wants_vectors) {
    using Parts = Members<Solver>;
    using Matrix = std::decay_t<decltype(solver.*Parts::vectors)>;
    const typename Solver::MatrixType a = input.derived();
    const GeneralEigenpairs<Complex> pairs(Library<Solver, Complex>(), a, is_hermitian);
    (solver.*Parts::values).resize(a.rows(), 1);
    (solver.*Parts::vectors).resize(a.rows(), a.rows());
    for (Index j = 0; j < a.rows(); ++j) assign((solver.*Parts::values).coeffRef(j), pairs.value(j));
    solver.*Parts::is_ready = true;
    solver.*Parts::has_vectors = wants_vectors;
    if (!wants_vectors) return pairs.status;
    std::vector<typename Matrix::Scalar> entries;
    const auto vectors = view_like(solver.*Parts::vectors, entries);
    pairs.for_each_vector_entry([&](Index i, Index j, const Complex& entry) {
      const bool is_second = std::is_floating_point_v<typename Matrix::Scalar> && constant(pairs.value(j).imag()) < 0;
      assign(vectors(i, j), is_second ? Complex(-entry.imag()) : entry);
    });
    store(entries, solver.*Parts::vectors);
    return pairs.status;
  }
};

namespace stand_ins {

struct EigenHermitian : EigenGeneralSpectra {
  static constexpr const char* names = "Eigen::SelfAdjointEigenSolver::compute";

  template <class Original, class Solver, class Input, class Complex = typename Solver::Scalar,
            IfReal<typename Complex::value_type> = 0, class = decltype(std::declval<Input>().derived().array())>
  static Solver& call(Original /*original*/, Solver& solver, const Input& input, int options) {
    constexpr int compute_eigenvectors = 0x80;
    set_status(solver, solve<Complex>(solver, input, true, (options & compute_eigenvectors) != 0));
    return solver;
  }
};

struct EigenGeneral : EigenGeneralSpectra {
  static constexpr const char* names = "Eigen::EigenSolver::compute";

  template <class Original, class Solver, class Input, IfReal<typename Solver::Scalar> = 0>
  static Solver& call(Original /*original*/, Solver& solver, const Input& input, bool wants_vectors) {
    set_status(solver, solve<typename Solver::ComplexScalar>(solver, input, false, wants_vectors));
    return solver;
  }
};

/// ComplexEigenSolver takes its status from its Schur decomposition.
struct EigenComplex : EigenGeneralSpectra {
  static constexpr const char* names = "Eigen::ComplexEigenSolver::compute";

  template <class Original, class Solver, class Input, IfReal<typename Solver::RealScalar> = 0>
  static Solver& call(Original /*original*/, Solver& solver, const Input& input, bool wants_vectors) {
    set_status(solver.*Schur<Solver>::member,
               solve<typename Solver::ComplexScalar>(solver, input, false, wants_vectors));
    return solver;
  }

 private:
  template <class Solver>
  struct Schur : Solver {
    static constexpr auto member = &Schur::m_schur;
  };
};

}  // namespace stand_ins
}  // namespace ebb::detail

// A stand-in for Eigen's iterative solvers. Those solvers stop when the solution has converged, which says nothing
// about its derivative. For A x = b that derivative solves A dx = db - dA x, and the reverse sweep solves with A'.
// A complex system counts as a real one of twice the size, whose transpose is the adjoint of A.
#pragma once

#include <algorithm>
#include <cmath>
#include <ebb/detail/maths/linear_systems.hpp>
#include <ebb/detail/stand_ins/eigen.hpp>
#include <ebb/error.hpp>
#include <optional>

namespace ebb::detail {

inline constexpr int both_triangles = 3;

/// Which triangles of its matrix a solver reads. Only solvers for symmetric matrices have the member `UpLo`.
template <class Solver, class = void>
inline constexpr int triangle_of = both_triangles;
template <class Solver>
inline constexpr int triangle_of<Solver, std::void_t<decltype(Solver::UpLo)>> = Solver::UpLo;

/// Views the entries of a real or complex vector as real numbers.
template <class Vector>
struct RealEntries {
  using Real = typename Vector::RealScalar;

  [[nodiscard]] std::size_t size() const { return vector.size() * (sizeof(typename Vector::Scalar) / sizeof(Real)); }
  Real& operator[](std::size_t i) const { return reinterpret_cast<Real*>(vector.data())[i]; }

  Vector& vector;
};

/// A LinearSystem that holds copies of a solver's matrix and settings.
template <class Solver, class Vector>
class EigenSystem : public LinearSystem {
 public:
  template <class Matrix>
  EigenSystem(const Solver& model, const Matrix& a)
      : tolerance_(model.tolerance()), most_steps_(model.maxIterations()) {
    matrices_[0] = a;
  }

  void solve(bool is_transposed, double* b) override {
    const bool transposes = is_transposed && triangle_of<Solver> == both_triangles;
    std::optional<Solver>& solver = solvers_[transposes];
    if (!solver) {
      if (transposes) matrices_[1] = matrices_[0].adjoint();
      // Allow more steps, since the user chose the limit for one right-hand side, and perhaps for a warm start.
      solver.emplace(matrices_[transposes]);
      solver->setTolerance(tolerance_).setMaxIterations(std::max(most_steps_, (10 * solver->cols()) + 100));
    }
    Vector load = Vector::Zero(solver->cols());
    const RealEntries<Vector> entries{load};
    double scale = 0;
    for (std::size_t i = 0; i < entries.size(); ++i) scale = std::fmax(scale, std::fabs(b[i]));
    for (std::size_t i = 0; i < entries.size(); ++i) entries[i] = b[i] / scale;
    load = solver->solve(load).eval();
    if (solver->info() != 0)
      fail(
          "the linear system for the derivative of one of Eigen's iterative solves did not converge; loosen "
          "the solver's tolerance, or use a direct solver");
    for (std::size_t i = 0; i < entries.size(); ++i) b[i] = entries[i] * scale;
  }

 private:
  typename Solver::RealScalar tolerance_;
  std::ptrdiff_t most_steps_;
  typename Solver::MatrixType matrices_[2];  ///< A, and its adjoint.
  std::optional<Solver> solvers_[2];
};

namespace stand_ins {

struct EigenIterative {
  static constexpr const char* names =
      "Eigen::ConjugateGradient::_solve_vector_with_guess_impl Eigen::BiCGSTAB::_solve_vector_with_guess_impl "
      "Eigen::GMRES::_solve_vector_with_guess_impl Eigen::MINRES::_solve_vector_with_guess_impl";

  /// A matrix-free operator has no `adjoint`, so this stand-in does not apply to it.
  template <class Original, class Solver, class Load, class Solution, class T = typename Solver::Scalar,
            IfReal<typename Solver::RealScalar> = 0,
            class = decltype(std::declval<typename Solver::MatrixType>().adjoint())>
  static void call(Original original, const Solver& solver, const Load& b, Solution& x) {
    using Vector = typename Solution::PlainObject;
    const Vector load = b;
    std::vector<T> found(x.size());
    // A solver that ran out of steps has computed some other function, whose derivative is that of its steps.
    if (!converges(solver, load, Vector(x), found.data())) return original(solver, b, x);
    Vector solution = Vector::Zero(x.size());
    std::copy(found.begin(), found.end(), solution.data());
    Vector residual = product<Vector>(solver, solution) - load;
    const auto [real, imaginary] = parts_of(residual.sum());
    if (const int order = derivative_order(real + imaginary); order > 0) {
      const SharedSystem system(copy_system<Vector>(solver));
      RealEntries<Vector> unknowns{solution};
      for (int step = 0; step < order; ++step) {
        if (step > 0) residual = product<Vector>(solver, solution) - load;
        correct_solution(system, RealEntries<Vector>{residual}, unknowns);
      }
    }
    x = solution;
  }

 private:
  template <class Number, class Base>
  static Base base_with(Number (Base::*member)() const);

  template <class Solver>
  using BaseOf = decltype(base_with(&Solver::tolerance));

  /// Reaches the protected members through the base class, because the solver hides them.
  template <class Solver>
  struct Members : BaseOf<Solver> {
    static const auto& matrix_of(const Solver& solver) { return (solver.*&Members::m_matrixWrapper).matrix(); }
  };

  template <class Vector, class Solver, class Solution>
  static Vector product(const Solver& solver, const Solution& x) {
    const auto& a = Members<Solver>::matrix_of(solver);
    if constexpr (triangle_of<Solver> == both_triangles) {
      return a * x;
    } else {
      return a.template selfadjointView<triangle_of<Solver>>() * x;
    }
  }

  /// Runs the solver without derivatives, so that none of its iterations go on the tape.
  template <class Solver, class Vector, class T>
  EBB_CONSTANT static bool converges(const Solver& solver, const Vector& b, const Vector& guess, T* found) {
    Vector x = guess;
    solver._solve_vector_with_guess_impl(b, x);
    std::copy_n(x.data(), x.size(), found);
    return solver.info() == 0;
  }

  template <class Vector, class Solver>
  EBB_CONSTANT static SystemHandle copy_system(const Solver& solver) {
    return handle_of(new EigenSystem<Solver, Vector>(solver, Members<Solver>::matrix_of(solver)));
  }
};

/// Reports a converged solve that the stand-in above does not cover.
struct EigenOtherIterative {
  static constexpr const char* names =
      "Eigen::ConjugateGradient::_solve_vector_with_guess_impl Eigen::BiCGSTAB::_solve_vector_with_guess_impl "
      "Eigen::GMRES::_solve_vector_with_guess_impl Eigen::MINRES::_solve_vector_with_guess_impl "
      "Eigen::DGMRES::_solve_vector_with_guess_impl Eigen::IDRS::_solve_vector_with_guess_impl "
      "Eigen::LeastSquaresConjugateGradient::_solve_vector_with_guess_impl";

  template <class Original, class Solver, class Load, class Solution, IfReal<typename Solver::RealScalar> = 0>
  static void call(Original original, const Solver& solver, const Load& b, Solution& x) {
    original(solver, b, x);
    checked(&x, solver.info() == 0, parts_of(x.sum()).first,
            "this solver stops when its solution has converged, but its derivative may not have; use a direct solver, "
            "or solve in a function marked EBB_CONSTANT and pass the result through ebb::linear_solve");
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail

// Records the solution of A x = b as one step, whose derivatives are further solves:
//
//   forward:  A dx = db - dA x          reverse:  A^T s = dx,  db += s,  dA -= s x^T
#pragma once

#include <ebb/detail/codi/traits.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

enum class LinearSystemSolverFlags : std::uint8_t {
  ReverseEvaluation,
  ForwardEvaluation,
  PrimalEvaluation,
  ProvidePrimalSolution,
  RecomputePrimalInForwardEvaluation,
  MaxElement
};
using LinearSystemSolverHints = EnumBitset<LinearSystemSolverFlags>;

inline LinearSystemSolverHints operator|(LinearSystemSolverFlags a, LinearSystemSolverFlags b) {
  return LinearSystemSolverHints(a) | b;
}

/// The base class of a program's solver. It has the members that a solver may leave out.
template <class Types>
struct LinearSystemInterface {
  using InterfaceTypes = Types;
  using Type = typename Types::Type;
  using Matrix = typename Types::Matrix;
  using MatrixReal = typename Types::MatrixReal;
  using MatrixIdentifier = typename Types::MatrixIdentifier;
  using Vector = typename Types::Vector;
  using VectorReal = typename Types::VectorReal;
  using VectorIdentifier = typename Types::VectorIdentifier;

  template <class Use>
  void iterateDyadic(Use, MatrixIdentifier*, VectorReal*, VectorReal*) {
    detail::raise("a reverse evaluation reached a linear solver; give it the member iterateDyadic");
  }
  MatrixReal* transposeMatrix(MatrixReal*) {
    detail::raise("a reverse evaluation reached a linear solver; give it the member transposeMatrix");
  }
  void subtractMultiply(VectorReal*, const VectorReal*, const MatrixReal*, const VectorReal*) {
    detail::raise("a forward evaluation reached a linear solver; give it the member subtractMultiply");
  }

  /// The result's type tells the drop-in that the solver has no such member of its own.
  std::false_type solveSystemPrimal(const MatrixReal*, const VectorReal*, VectorReal*) { return {}; }
};

namespace detail {

template <class Solver>
class LinearSolve : public Step<typename Solver::Type::Real> {
  using Type = typename Solver::Type;
  using Real = typename Type::Real;
  using Access = VectorAccessInterface<Real, int>;
  using Matrix = typename Solver::Matrix;
  using Vector = typename Solver::Vector;

  template <class T>
  using Owned = std::unique_ptr<T, std::function<void(T*)>>;

 public:
  LinearSolve(Solver solver, Matrix& a, Vector& b, Vector& x, LinearSystemSolverHints hints)
      : solver_(std::move(solver)),
        a_(own_matrix(solver_.createMatrixReal(&a))),
        b_(vector_like(&b)),
        x_(vector_like(&x)) {
    const auto read = [](const Type& number, Real& value) { value = number.unwatched(); };
    solver_.iterateMatrix(read, &a, a_.get());
    solver_.iterateVector(read, &b, b_.get());
    if (hints.test(LinearSystemSolverFlags::ProvidePrimalSolution)) solver_.iterateVector(read, &x, x_.get());
    solve();
  }

  /// Reads the identifiers of the system, and then gives `x` its values and new identifiers.
  void record(Matrix& a, Vector& b, Vector& x) {
    auto& tape = Type::getTape();
    a_ids_ = {solver_.createMatrixIdentifier(&a), [this](auto* ids) { solver_.deleteMatrixIdentifier(ids); }};
    b_ids_ = ids_like(&b);
    x_ids_ = ids_like(&x);
    const auto read = [&](const Type& number, int& id) { id = tape.active_identifier(number); };
    solver_.iterateMatrix(read, &a, a_ids_.get());
    solver_.iterateVector(read, &b, b_ids_.get());
    const auto write = [&](Type& number, const Real& value, int& id) {
      number = value;
      if (tape.isActive()) tape.registerExternalFunctionOutput(number);
      id = number.getIdentifier();
    };
    solver_.iterateVector(write, &x, x_.get(), x_ids_.get());
  }

  /// Gives `x` its values and tangents in forward mode.
  void push(Matrix& a, Vector& b, Vector& x) {
    solver_.iterateVector([](Type& number, const Real& value) { number.setValue(value); }, &x, x_.get());
    for (std::size_t i = 0; i < GradientTraits::dim<typename Type::Gradient>(); ++i) {
      const auto read = [i](const Type& number, Real& tangent) { tangent = GradientTraits::at(number.gradient(), i); };
      const auto write = [i](Type& number, const Real& tangent) { GradientTraits::at(number.gradient(), i) = tangent; };
      solver_.iterateVector(write, &x, tangent(read, &a, &b).get());
    }
  }

  void run([[maybe_unused]] Sweep sweep, [[maybe_unused]] Access& access) override {
    if constexpr (is_taped<Type>) {
      if (sweep == Sweep::primal) return replay(access);
      const auto transposed = own_matrix(sweep == Sweep::reverse ? solver_.transposeMatrix(a_.get()) : nullptr);
      for (std::size_t i = 0; i < access.getVectorSize(); ++i)
        sweep == Sweep::reverse ? reverse(*transposed, access, i) : forward(access, i);
    }
  }

 private:
  using MatrixReal = typename Solver::MatrixReal;
  using VectorReal = typename Solver::VectorReal;

  Owned<MatrixReal> own_matrix(MatrixReal* matrix) {
    return {matrix, [this](auto* values) { solver_.deleteMatrixReal(values); }};
  }
  template <class Model>
  Owned<VectorReal> vector_like(Model* model) {
    return {solver_.createVectorReal(model), [this](auto* values) { solver_.deleteVectorReal(values); }};
  }
  Owned<typename Solver::VectorIdentifier> ids_like(Vector* model) {
    return {solver_.createVectorIdentifier(model), [this](auto* ids) { solver_.deleteVectorIdentifier(ids); }};
  }

  void solve() {
    if constexpr (std::is_same_v<decltype(solver_.solveSystemPrimal(a_.get(), b_.get(), x_.get())), std::false_type>) {
      solver_.solveSystem(a_.get(), b_.get(), x_.get());
    } else {
      solver_.solveSystemPrimal(a_.get(), b_.get(), x_.get());
    }
  }

  template <class Read, class A, class B>
  Owned<VectorReal> tangent(const Read& read, A* a, B* b) {
    const auto da = own_matrix(solver_.createMatrixReal(a_.get()));
    const auto db = vector_like(b_.get());
    const auto load = vector_like(b_.get());
    auto dx = vector_like(x_.get());
    solver_.iterateMatrix(read, a, da.get());
    solver_.iterateVector(read, b, db.get());
    solver_.subtractMultiply(load.get(), db.get(), da.get(), x_.get());
    solver_.solveSystem(a_.get(), load.get(), dx.get());
    return dx;
  }

  void forward(Access& access, std::size_t i) {
    const auto read = [&](int id, Real& tangent) { tangent = access.getAdjoint(id, i); };
    const auto write = [&](int id, const Real& tangent) {
      access.resetAdjoint(id, i);
      access.updateAdjoint(id, i, tangent);
    };
    solver_.iterateVector(write, x_ids_.get(), tangent(read, a_ids_.get(), b_ids_.get()).get());
  }

  void reverse(const MatrixReal& transposed, Access& access, std::size_t i) {
    const auto dx = vector_like(x_.get());
    const auto s = vector_like(b_.get());
    const auto take = [&](int id, Real& adjoint) {
      adjoint = access.getAdjoint(id, i);
      access.resetAdjoint(id, i);
    };
    solver_.iterateVector(take, x_ids_.get(), dx.get());
    solver_.solveSystem(&transposed, dx.get(), s.get());
    solver_.iterateVector([&](int id, const Real& amount) { access.updateAdjoint(id, i, amount); }, b_ids_.get(),
                          s.get());
    const auto subtract = [&](int id, const Real& row, const Real& column) {
      access.updateAdjoint(id, i, -row * column);
    };
    solver_.iterateDyadic(subtract, a_ids_.get(), s.get(), x_.get());
  }

  void replay(Access& access) {
    const auto refresh = [&](int id, Real& value) { access.refresh(id, value); };
    solver_.iterateMatrix(refresh, a_ids_.get(), a_.get());
    solver_.iterateVector(refresh, b_ids_.get(), b_.get());
    solve();
    solver_.iterateVector([&](int id, const Real& value) { access.setPrimal(id, value); }, x_ids_.get(), x_.get());
  }

  Solver solver_;
  Owned<MatrixReal> a_;
  Owned<VectorReal> b_;
  Owned<VectorReal> x_;
  Owned<typename Solver::MatrixIdentifier> a_ids_;
  Owned<typename Solver::VectorIdentifier> b_ids_;
  Owned<typename Solver::VectorIdentifier> x_ids_;
};

}  // namespace detail

/// Ebb keeps what every kind of sweep needs, so of the hints only `ProvidePrimalSolution` has an effect.
template <class Solver>
void solveLinearSystem(Solver solver, typename Solver::Matrix& a, typename Solver::Vector& b,
                       typename Solver::Vector& x,
                       [[maybe_unused]] LinearSystemSolverHints hints = LinearSystemSolverHints::ALL()) {
  using Type = typename Solver::Type;
  if constexpr (std::is_arithmetic_v<Type>) {
    solver.solveSystem(&a, &b, &x);
  } else {
    auto step = std::make_unique<detail::LinearSolve<Solver>>(std::move(solver), a, b, x, hints);
    if constexpr (detail::is_forward<Type>) {
      step->push(a, b, x);
    } else {
      step->record(a, b, x);
      if (Type::getTape().isActive()) Type::getTape().add_step(std::move(step));
    }
  }
}

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

// CoDiPack's helpers, its nested types, and its way to add operations.
#include <Eigen/Dense>
#include <codi.hpp>

#include "../support/expect.hpp"

using Real = codi::RealReverseIndex;
using Pair = Eigen::Vector2d;

// NOLINTBEGIN(readability-identifier-naming): CoDiPack fixes these names
template <>
struct codi::RealTraits::AggregatedTypeTraits<Pair> : ArrayAggregatedTypeTraitsBase<Pair, double, Pair, 2> {};
namespace codi {
CODI_CREATE_TRANSPOSE(Pair, Eigen::RowVector2d, jacobian.transpose());
}

namespace {

struct ActivePair : codi::AggregatedActiveType<Pair, Real, ActivePair> {
  using AggregatedActiveType::AggregatedActiveType;
};

template <class>
struct Scaling : codi::BinaryJacobianOperation<Pair, Scaling<Pair>> {
  static Pair primal(double factor, const Pair& pair) { return factor * pair; }
  static Pair gradientA(double /*factor*/, const Pair& pair, const Pair& /*result*/) { return pair; }
  static double gradientB(double factor, const Pair& /*pair*/, const Pair& /*result*/) { return factor; }
};

template <class T>
using Matrix = Eigen::Matrix<T, Eigen::Dynamic, Eigen::Dynamic>;
template <class T>
using Vector = Eigen::Matrix<T, Eigen::Dynamic, 1>;

struct Solver : codi::EigenLinearSystem<Real, Matrix, Vector> {
  static void solveSystem(const ::Matrix<double>* a, const ::Vector<double>* b, ::Vector<double>* x) {
    *x = a->lu().solve(*b);
  }
};
// NOLINTEND(readability-identifier-naming)

/// Returns the slope of `function` at `point`, and checks it against a forward sweep if `has_forward`.
template <class Function>
double slope_of(const Function& function, double point, bool has_forward = true) {
  auto& tape = Real::getTape();
  tape.reset();
  tape.setActive();
  Real x = point;
  tape.registerInput(x);
  Real y = function(x);
  tape.registerOutput(y);
  tape.setPassive();
  y.setGradient(1);
  tape.evaluate();
  const double slope = x.getGradient();
  tape.clearAdjoints();
  x.setGradient(1);
  if (has_forward) {
    tape.evaluateForward();
    check::near(y.getGradient(), slope, "the forward sweep");
  } else {
    check::throws([&] { tape.evaluateForward(); }, "give it a forward function");
  }
  return slope;
}

Real manual(const Real& x) {
  codi::StatementPushHelper<Real> helper;
  Real y = x * x;
  helper.startPushStatement();
  helper.pushArgument(y, 5);
  helper.pushArgument(Real(1), 7);
  helper.endPushStatement(y, 0);
  return y;
}

Real external(const Real& x) {
  using Data = codi::ExternalFunctionUserData;
  codi::ExternalFunctionHelper<Real> helper;
  Real y = 2 * x;
  helper.addInput(y);
  helper.addOutput(y);
  helper.addUserData(3.0);
  helper.callPrimalFunc([](const double* in, std::size_t, double* out, std::size_t, Data*) { *out = *in * *in * *in; });
  helper.addToTape([](const double* in, double* din, std::size_t, const double*, const double* dout, std::size_t,
                      Data* data) { *din = data->getData<double>() * *in * *in * *dout; });
  return y;
}

Real solved(const Real& x) {
  Matrix<Real> a(2, 2);
  a << x, 1, 0, 2;
  Vector<Real> b(2);
  b << 1, x;
  Vector<Real> solution(2);
  codi::solveLinearSystem(Solver(), a, b, solution);
  return solution(0);  // (1 - x / 2) / x
}

Real scaled(const Real& x) {
  ActivePair pair(Pair(1, 2));
  pair.values[1] *= x;
  const ActivePair result = codi::ComputeExpression<Pair, Scaling, Real, ActivePair>(x, pair);
  return result.values[0] + result.values[1];
}

Real complex_length(const Real& x) { return std::abs(std::exp(std::complex<Real>(x, 1)) * 2.0); }

void second_derivatives() {
  auto function = [](const auto& x, auto& y) { y[0] = x[0] * x[0] * x[1]; };
  auto hessian = codi::EvaluationHelper::createHessian(1, 2);
  const std::vector<double> point{3, 0};
  codi::EvaluationHelper::evalHessian(function, point, 1, hessian);
  check::that(hessian(0, 0, 0) == 0 && hessian(0, 0, 1) == 6, "a Hessian in forward mode");
  auto handle = codi::EvaluationHelper::createHandle<codi::HessianComputationScalarType>(function, 1, 2);
  hessian = codi::EvaluationHelper::createHessian(1, 2);
  codi::EvaluationHelper::evalHandleHessian(handle, point, hessian);
  check::that(hessian(0, 1, 0) == 6 && hessian(0, 1, 1) == 0, "a Hessian on a tape");

  using Twice = codi::RealForwardGen<codi::RealForward>;
  Twice x = 2;
  codi::DerivativeAccess<Twice>::setAllDerivatives(x, 1, 1.0);
  Twice y = x * x * x;
  check::that(codi::DerivativeAccess<Twice>::derivative(y, 2, 0) == 12, "nested forward types");
}

}  // namespace

int main() {
  check::that(slope_of(manual, 2) == 20, "a manual statement that overwrites its argument");
  check::that(slope_of(external, 1, false) == 24, "an external function that works in place");
  check::near(slope_of(solved, 2), -0.25, "a linear solve");
  check::that(slope_of(scaled, 0) == 1 && slope_of(scaled, 3) == 13, "an operation on a vector type");
  check::near(slope_of(complex_length, 0), 2, "complex numbers");
  second_derivatives();
  return check::failures;
}

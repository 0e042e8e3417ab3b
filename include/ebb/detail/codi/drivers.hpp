// CoDiPack's drivers for whole Jacobians and Hessians: TapeHelper for a recording, and EvaluationHelper for a function.
#pragma once

#include <ebb/detail/codi/tape.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {
namespace detail {

/// Stands for a result that the caller does not want.
struct Unwanted {
  struct Entry {
    template <class T>
    Entry& operator=(const T&) {
      return *this;
    }
  };

  Entry operator[](std::size_t) const { return {}; }
  template <class... Indices>
  Entry operator()(Indices...) const {
    return {};
  }
};

/// Seeds `count` numbers in blocks of as many as a `Gradient` has directions. For each block it calls `seed(i,
/// tangent)` for every number, and then `use(first, size)`.
template <class Gradient, class Seed, class Use>
void for_each_block(std::size_t count, const Seed& seed, const Use& use) {
  constexpr std::size_t width = GradientTraits::dim<Gradient>();
  for (std::size_t first = 0; first < count; first += width) {
    for (std::size_t i = 0; i < count; ++i) {
      Gradient unit{};
      if (i >= first && i - first < width) GradientTraits::at(unit, i - first) = 1;
      seed(i, unit);
    }
    use(first, std::min(width, count - first));
  }
}

}  // namespace detail

template <class Type>
class TapeHelper {
  using Line = detail::Line;
  using Plain = typename Type::PassiveReal;

 public:
  using Real = typename Type::Real;
  using Gradient = typename Type::Gradient;
  using Identifier = int;
  using JacobianType = Jacobian<Plain>;
  using HessianType = Hessian<Plain>;

  void startRecording() {
    tape_.reset();
    inputs_.clear();
    outputs_.clear();
    tape_.setActive();
  }
  void stopRecording() { tape_.setPassive(); }

  void registerInput(Type& x) {
    tape_.registerInput(x);
    inputs_.push_back(x.getIdentifier());
  }
  void registerOutput(Type& y) {
    tape_.registerOutput(y);
    outputs_.push_back(y.getIdentifier());
  }

  [[nodiscard]] std::size_t getInputSize() const { return inputs_.size(); }
  [[nodiscard]] std::size_t getOutputSize() const { return outputs_.size(); }

  Gradient* createGradientVectorInput() { return new Gradient[inputs_.size()](); }
  Gradient* createGradientVectorOutput() { return new Gradient[outputs_.size()](); }
  Real* createPrimalVectorInput() { return new Real[inputs_.size()](); }
  Real* createPrimalVectorOutput() { return new Real[outputs_.size()](); }
  JacobianType& createJacobian() { return *new JacobianType(outputs_.size(), inputs_.size()); }
  HessianType& createHessian() { return *new HessianType(outputs_.size(), inputs_.size()); }
  void deleteGradientVector(Gradient* vector) { delete[] vector; }
  void deletePrimalVector(Real* vector) { delete[] vector; }
  void deleteJacobian(JacobianType& jacobian) { delete &jacobian; }
  void deleteHessian(HessianType& hessian) { delete &hessian; }

  void evalPrimal(const Real* x, Real* y = nullptr, Line line = Line::here()) {
    for (std::size_t j = 0; j < inputs_.size(); ++j) tape_.setPrimal(inputs_[j], x[j], line);
    tape_.evaluatePrimal(line);
    for (std::size_t i = 0; y && i < outputs_.size(); ++i) y[i] = tape_.getPrimal(outputs_[i], line);
  }

  void evalForward(const Gradient* dx, Gradient* dy, Line line = Line::here()) {
    seed(inputs_, dx);
    tape_.evaluateForward(AdjointsManagement::Automatic, line);
    harvest(outputs_, dy);
  }
  void evalReverse(const Gradient* dy, Gradient* dx, Line line = Line::here()) {
    seed(outputs_, dy);
    tape_.evaluate(AdjointsManagement::Automatic, line);
    harvest(inputs_, dx);
  }

  void evalJacobian(JacobianType& jacobian, Line line = Line::here()) { evalJacobianGen(jacobian, line); }

  template <class Matrix>
  void evalJacobianGen(Matrix& jacobian, Line line = Line::here()) {
    for_each_partial([&](std::size_t i, std::size_t j,
                         const Real& partial) { jacobian(i, j) = detail::maths::plain_value(partial); },
                     line);
  }

  template <class Matrix = detail::Unwanted>
  void evalHessian(HessianType& hessian, Matrix&& jacobian = {}, Line line = Line::here()) {
    std::vector<Real> x;
    x.reserve(inputs_.size());
    for (const int input : inputs_) x.push_back(tape_.getPrimal(input, line));
    std::vector<Real> seeded = x;
    second_order(seeded, [&] { evalPrimal(seeded.data(), nullptr, line); }, hessian, jacobian, line);
    evalPrimal(x.data(), nullptr, line);
  }

  void evalForwardAt(const Real* x, const Gradient* dx, Gradient* dy, Real* y = nullptr, Line line = Line::here()) {
    evalPrimal(x, y, line);
    evalForward(dx, dy, line);
  }
  void evalReverseAt(const Real* x, const Gradient* dy, Gradient* dx, Real* y = nullptr, Line line = Line::here()) {
    evalPrimal(x, y, line);
    evalReverse(dy, dx, line);
  }
  void evalJacobianAt(const Real* x, JacobianType& jacobian, Real* y = nullptr, Line line = Line::here()) {
    evalPrimal(x, y, line);
    evalJacobian(jacobian, line);
  }
  template <class Matrix = detail::Unwanted>
  void evalHessianAt(const Real* x, HessianType& hessian, Real* y = nullptr, Matrix&& jacobian = {},
                     Line line = Line::here()) {
    evalPrimal(x, y, line);
    evalHessian(hessian, jacobian, line);
  }

  /// Is for the drop-in. It gives `x` each block of tangents, has `update` bring the tape to `x`, and reads the
  /// tangents of the Jacobian.
  template <class Update, class Tensor, class Matrix>
  void second_order(std::vector<Real>& x, const Update& update, Tensor& hessian, Matrix& jacobian, Line line) {
    static_assert(detail::is_forward<Real>, "a Hessian needs a second-order type, such as HessianComputationType");
    const auto read_block = [&](std::size_t first, std::size_t size) {
      update();
      const auto read = [&](std::size_t i, std::size_t j, const Real& partial) {
        jacobian(i, j) = detail::maths::plain_value(partial);
        for (std::size_t k = 0; k < size; ++k)
          hessian(i, j, first + k) = detail::maths::plain_value(GradientTraits::at(partial.gradient(), k));
      };
      for_each_partial(read, line);
    };
    detail::for_each_block<typename Real::Gradient>(
        x.size(), [&](std::size_t k, const auto& unit) { x[k].gradient() = unit; }, read_block);
  }

 private:
  void seed(const std::vector<int>& ids, const Gradient* seeds) {
    tape_.clearAdjoints();
    for (std::size_t i = 0; i < ids.size(); ++i) tape_.gradient(ids[i]) = seeds[i];
  }

  void harvest(const std::vector<int>& ids, Gradient* results) {
    for (std::size_t i = 0; i < ids.size(); ++i) results[i] = tape_.gradient(ids[i]);
    tape_.clearAdjoints();
  }

  /// Calls `use(i, j, partial)` for each entry of the Jacobian. Like CoDiPack, it goes forwards unless there are more
  /// inputs than outputs, which decides the callbacks that external functions need.
  template <class Use>
  void for_each_partial(const Use& use, Line line) {
    const bool is_forward = inputs_.size() <= outputs_.size();
    std::vector<Gradient> seeds((is_forward ? inputs_ : outputs_).size());
    std::vector<Gradient> results((is_forward ? outputs_ : inputs_).size());
    const auto sweep = [&](std::size_t first, std::size_t size) {
      is_forward ? evalForward(seeds.data(), results.data(), line) : evalReverse(seeds.data(), results.data(), line);
      for (std::size_t result = 0; result < results.size(); ++result)
        for (std::size_t k = 0; k < size; ++k)
          use(is_forward ? result : first + k, is_forward ? first + k : result, GradientTraits::at(results[result], k));
    };
    detail::for_each_block<Gradient>(
        seeds.size(), [&](std::size_t i, const Gradient& unit) { seeds[i] = unit; }, sweep);
  }

  typename Type::Tape& tape_ = Type::getTape();
  std::vector<int> inputs_;
  std::vector<int> outputs_;
};

/// A function `f(x, y)` with room for its n inputs and m outputs.
template <class Function, class Type, class Inputs = std::vector<Type>, class Outputs = std::vector<Type>>
class EvaluationHandle {
  using Real = typename Type::Real;

 public:
  EvaluationHandle(Function& function, std::size_t m, std::size_t n)
      : function_(function), x_(detail::sized<Inputs>(n)), y_(detail::sized<Outputs>(m)) {}

  /// Computes the results that are not `Unwanted`.
  template <class X, class Y, class Matrix, class Tensor>
  void evaluate(const X& x, Y&& y, Matrix&& jacobian, Tensor&& hessian) {
    if (static_cast<std::size_t>(x.size()) != x_.size())
      detail::raise("the handle was made for another number of inputs");
    constexpr bool wants_hessian = !std::is_same_v<Tensor, detail::Unwanted>;
    std::vector<Real> point;
    point.reserve(x_.size());
    for (std::size_t j = 0; j < x_.size(); ++j) x_[j] = point.emplace_back(x[j]);
    if constexpr (!wants_hessian && std::is_same_v<Matrix, detail::Unwanted>) {
      function_(x_, y_);
    } else if constexpr (detail::is_taped<Type>) {
      TapeHelper<Type> helper;
      if constexpr (wants_hessian) {
        helper.second_order(point, [&] { record(helper, point); }, hessian, jacobian, {});
      } else {
        record(helper, point);
        helper.evalJacobianGen(jacobian);
      }
    } else if constexpr (wants_hessian) {
      static_assert(detail::is_forward<Real>, "a Hessian needs a second-order type, such as HessianComputationType");
      const auto read_block = [&](std::size_t first, std::size_t size) {
        push_tangents([&](std::size_t i, std::size_t j, const Real& partial) {
          jacobian(i, j) = detail::maths::plain_value(partial);
          for (std::size_t k = 0; k < size; ++k)
            hessian(i, j, first + k) = detail::maths::plain_value(GradientTraits::at(partial.gradient(), k));
        });
      };
      const auto seed = [&](std::size_t k, const auto& unit) { x_[k].value().gradient() = unit; };
      detail::for_each_block<typename Real::Gradient>(x_.size(), seed, read_block);
    } else {
      push_tangents([&](std::size_t i, std::size_t j, const Real& partial) {
        jacobian(i, j) = detail::maths::plain_value(partial);
      });
    }
    for (std::size_t i = 0; i < y_.size(); ++i) y[i] = detail::maths::plain_value(y_[i]);
  }

 private:
  void call() {
    for (Type& y : y_) y = 0;
    function_(x_, y_);
  }

  void record(TapeHelper<Type>& helper, const std::vector<Real>& point) {
    helper.startRecording();
    for (std::size_t j = 0; j < x_.size(); ++j) helper.registerInput(x_[j] = point[j]);
    call();
    for (Type& y : y_) helper.registerOutput(y);
    helper.stopRecording();
  }

  template <class Use>
  void push_tangents(const Use& use) {
    const auto read_block = [&](std::size_t first, std::size_t size) {
      call();
      for (std::size_t i = 0; i < y_.size(); ++i)
        for (std::size_t k = 0; k < size; ++k) use(i, first + k, GradientTraits::at(y_[i].gradient(), k));
    };
    const auto seed = [&](std::size_t j, const auto& unit) { x_[j].gradient() = unit; };
    detail::for_each_block<typename Type::Gradient>(x_.size(), seed, read_block);
  }

  Function& function_;
  Inputs x_;
  Outputs y_;
};

struct EvaluationHelper {
  using JacobianComputationType = ActiveType<ForwardEvaluation<double, Direction<double, 4>>>;
  using HessianComputationType =
      ActiveType<ForwardEvaluation<JacobianComputationType, Direction<JacobianComputationType, 4>>>;

 private:
  using Size = std::size_t;
  using No = detail::Unwanted;
  using First = JacobianComputationType;
  using Second = HessianComputationType;

 public:
  // clang-format off
  template <class T = double> static auto createJacobian(Size m, Size n) { return Jacobian<T>(m, n); }
  template <class T = double> static auto createHessian(Size m, Size n) { return Hessian<T>(m, n); }
  template <Size M, Size N, class T = double> static auto createJacobianFixed() { return Jacobian<T, std::array<T, M * N>>(M, N); }
  template <Size M, Size N, class T = double> static auto createHessianFixed() { return Hessian<T, std::array<T, M * N * N>>(M, N); }

  template <class T, class X, class Y, class F> static auto createHandleFull(F& f, Size m, Size n) { return EvaluationHandle<F, T, X, Y>(f, m, n); }
  template <class T, class F> static auto createHandle(F& f, Size m, Size n) { return EvaluationHandle<F, T>(f, m, n); }
  template <class T, Size M, Size N, class F> static auto createHandleFixed(F& f) { return createHandleFull<T, std::array<T, N>, std::array<T, M>>(f, M, N); }
  template <class F> static auto createHandleDefault(F& f, Size m, Size n) { return createHandle<First>(f, m, n); }
  template <class F> static auto createHandleDefault2nd(F& f, Size m, Size n) { return createHandle<Second>(f, m, n); }
  template <Size M, Size N, class F> static auto createHandleDefaultFixed(F& f) { return createHandleFixed<First, M, N>(f); }
  template <Size M, Size N, class F> static auto createHandleDefaultFixed2nd(F& f) { return createHandleFixed<Second, M, N>(f); }

  template <class F, class X, class Y> static void evalHandlePrimal(F& f, const X& x, Y& y) { f.evaluate(x, y, No(), No()); }
  template <class F, class X, class J> static void evalHandleJacobian(F& f, const X& x, J& j) { f.evaluate(x, No(), j, No()); }
  template <class F, class X, class H> static void evalHandleHessian(F& f, const X& x, H& h) { f.evaluate(x, No(), No(), h); }
  template <class F, class X, class Y, class J> static void evalHandlePrimalAndJacobian(F& f, const X& x, Y& y, J& j) { f.evaluate(x, y, j, No()); }
  template <class F, class X, class Y, class H> static void evalHandlePrimalAndHessian(F& f, const X& x, Y& y, H& h) { f.evaluate(x, y, No(), h); }
  template <class F, class X, class J, class H> static void evalHandleJacobianAndHessian(F& f, const X& x, J& j, H& h) { f.evaluate(x, No(), j, h); }
  template <class F, class X, class Y, class J, class H> static void evalHandlePrimalAndJacobianAndHessian(F& f, const X& x, Y& y, J& j, H& h) { f.evaluate(x, y, j, h); }

  template <class F, class X, class Y> static void evalPrimal(F& f, const X& x, Y& y) { createHandleDefault(f, y.size(), x.size()).evaluate(x, y, No(), No()); }
  template <class F, class X, class J> static void evalJacobian(F& f, const X& x, Size m, J& j) { createHandleDefault(f, m, x.size()).evaluate(x, No(), j, No()); }
  template <class F, class X, class H> static void evalHessian(F& f, const X& x, Size m, H& h) { createHandleDefault2nd(f, m, x.size()).evaluate(x, No(), No(), h); }
  template <class F, class X, class Y, class J> static void evalPrimalAndJacobian(F& f, const X& x, Y& y, J& j) { createHandleDefault(f, y.size(), x.size()).evaluate(x, y, j, No()); }
  template <class F, class X, class Y, class H> static void evalPrimalAndHessian(F& f, const X& x, Y& y, H& h) { createHandleDefault2nd(f, y.size(), x.size()).evaluate(x, y, No(), h); }
  template <class F, class X, class J, class H> static void evalJacobianAndHessian(F& f, const X& x, Size m, J& j, H& h) { createHandleDefault2nd(f, m, x.size()).evaluate(x, No(), j, h); }
  template <class F, class X, class Y, class J, class H> static void evalPrimalAndJacobianAndHessian(F& f, const X& x, Y& y, J& j, H& h) { createHandleDefault2nd(f, y.size(), x.size()).evaluate(x, y, j, h); }
  // clang-format on
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

// CoDiPack's helpers for writing to a tape: manual statements, preaccumulation and external functions. Each also
// accepts forward types and plain numbers, so that one program serves every mode.
#pragma once

#include <ebb/detail/codi/tape.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

template <class Type>
class StatementPushHelper {
  using Line = detail::Line;

 public:
  using Real = typename detail::ValueOf<Type>::type;

  void startPushStatement() { arguments_.clear(); }
  void pushArgument(const Type& x, const Real& partial) { arguments_.emplace_back(x, partial); }

  void endPushStatement(Type& y, const Real& value, [[maybe_unused]] Line line = Line::here()) {
    Type result = value;
    if constexpr (detail::is_forward<Type>) {
      for (const auto& [x, partial] : arguments_) detail::add_scaled(result.gradient(), partial, x.gradient());
    } else if constexpr (detail::is_taped<Type>) {
      auto& tape = Type::getTape();
      [[maybe_unused]] const typename Type::Tape::Turn turn;
      const auto matters = [&](const auto& argument) {
        return tape.active_identifier(argument.first) != 0 && !detail::maths::is_zero(argument.second);
      };
      const auto count = std::count_if(arguments_.begin(), arguments_.end(), matters);
      detail::Inside::id(result) = tape.state().start_statement(value, count, line);
      for (const auto& argument : arguments_)
        if (matters(argument)) tape.state().add_argument(argument.first.getIdentifier(), argument.second, line);
    }
    y = result;
    arguments_.clear();
  }

  template <class Arguments, class Partials>
  void pushStatement(Type& y, const Real& value, Arguments first, Arguments last, Partials partial,
                     Line line = Line::here()) {
    for (startPushStatement(); first != last; ++first, ++partial) pushArgument(*first, *partial);
    endPushStatement(y, value, line);
  }

  template <class Arguments, class Partials>
  void pushStatement(Type& y, const Real& value, const Arguments& arguments, const Partials& partials, std::size_t size,
                     Line line = Line::here()) {
    startPushStatement();
    for (std::size_t i = 0; i < size; ++i) pushArgument(arguments[i], partials[i]);
    endPushStatement(y, value, line);
  }

 private:
  std::vector<std::pair<Type, Real>> arguments_;
};

namespace detail {

/// The statements between the start and the finish of a preaccumulation. There are none without a tape of partials.
template <class Type, class = void>
struct Region {
  void open() {}
  void close(const std::vector<Type*>&, Line) {}
};

template <class Type>
struct Region<Type, std::enable_if_t<!Type::Tape::HasPrimalValues>> {
  void open() {
    start.reset();
    // The statements of several threads are interleaved, and leaving them as they are changes no result.
    if (Type::getTape().isActive() && !(Type::Tape::is_shared && is_in_region())) start = Type::getTape().getPosition();
  }

  void close(const std::vector<Type*>& outputs, Line line) {
    auto& state = Type::getTape().state();
    const std::optional<Position> opened = std::exchange(start, std::nullopt);
    if (!opened || !state.journal.is_recording()) return;
    const Position from = state.checked(*opened, line);
    state.require_whole_statements(line);
    if (state.journal.has_entries_from(from)) return;
    state.journal.require_spare_stamp(line);
    // Programs often make a helper for each region, so the work space outlives the helper.
    static ebb::detail::Preaccumulation<typename Type::Tape::Options, Type> preaccumulation;
    preaccumulation.run(state.journal, state.sweeps, from, outputs, line);
  }

  std::optional<Position> start;
};

}  // namespace detail

/// Ebb finds the inputs itself, and needs no adjoints of the tape. So the ways to finish are all the same.
template <class Type>
class PreaccumulationHelper {
 public:
  template <class... Inputs>
  void start(const Inputs&...) {
    outputs_.clear();
    region_.open();
  }

  template <class... Inputs>
  void addInput(const Inputs&...) {}

  template <class... Outputs>
  void addOutput(Outputs&... outputs) {
    (outputs_.push_back(&outputs), ...);
  }

  template <class... Outputs>
  void finish(ebb::detail::WithLine<bool> storeAdjoints, Outputs&... outputs) {
    addOutput(outputs...);
    region_.close(outputs_, storeAdjoints.line);
    outputs_.clear();
  }

  // clang-format off
  template <class... Outputs> void finishLocalAdjoints(Outputs&... y) { finish(false, y...); }
  template <class... Outputs> void finishLocalMappedAdjoints(Outputs&... y) { finish(false, y...); }
  template <class... Outputs> void finishLocalAdjointVector(Outputs&... y) { finish(false, y...); }
  template <class... Outputs> void finishLocalAdjointVectorOffset(Outputs&... y) { finish(false, y...); }
  template <class... Outputs> void finishLocalAdjointVectorPreprocessTape(Outputs&... y) { finish(false, y...); }
  // clang-format on

 private:
  detail::Region<Type> region_;
  std::vector<Type*> outputs_;
};

template <class Type>
class ExternalFunctionHelper {
  static_assert(detail::is_taped<Type>, "an ExternalFunctionHelper needs a reverse type, such as RealReverse");
  using Line = detail::Line;
  using Data = ExternalFunctionUserData;

 public:
  using Real = typename Type::Real;
  using Identifier = int;
  using PrimalFunc = void (*)(const Real* x, std::size_t m, Real* y, std::size_t n, Data* data);
  using ForwardFunc = void (*)(const Real* x, const Real* dx, std::size_t m, Real* y, Real* dy, std::size_t n,
                               Data* data);
  using ReverseFunc = void (*)(const Real* x, Real* dx, std::size_t m, const Real* y, const Real* dy, std::size_t n,
                               Data* data);

  /// The argument announces `callPrimalFuncWithADType`, which Ebb need not know in advance.
  explicit ExternalFunctionHelper(bool = false) {}

  // These save memory in CoDiPack. Ebb always keeps the values.
  void disableInputPrimalStore() {}
  void disableOutputPrimalStore() {}
  void enableReallocationOfPrimalValueVectors() {}
  void disableRenewOfPrimalValues() {}

  void addInput(const Type& x) {
    call_->inputs.push_back(Type::getTape().active_identifier(x));
    call_->x.push_back(x.unwatched());
    held_.push_back(x);
  }
  void addOutput(Type& y) { outputs_.push_back(&y); }

  template <class T>
  void addUserData(const T& item) {
    call_->data.addData(item);
  }
  Data& getExternalFunctionUserData() { return call_->data; }

  void callPrimalFunc(PrimalFunc primal) {
    std::vector<Real> y(outputs_.size());
    primal(call_->x.data(), call_->x.size(), y.data(), y.size(), &call_->data);
    for (std::size_t i = 0; i < y.size(); ++i) *outputs_[i] = y[i];
    register_outputs();
  }

  template <class Function, class... Arguments>
  void callPrimalFuncWithADType(Function&& function, Arguments&&... arguments) {
    {
      const ebb::detail::Pause pause(Type::getTape().state().journal);
      function(std::forward<Arguments>(arguments)...);
    }
    register_outputs();
  }

  void addToTape(ReverseFunc reverse, ForwardFunc forward = nullptr, PrimalFunc primal = nullptr,
                 Line line = Line::here()) {
    std::unique_ptr<Call> call = std::exchange(call_, std::make_unique<Call>());
    const std::size_t outputs = std::exchange(outputs_, {}).size();
    held_.clear();
    if (!Type::getTape().isActive()) return;
    if (call->outputs.size() != outputs)
      detail::raise("add all outputs first, and then call the primal function", line);
    call->reverse = reverse;
    call->forward = forward;
    call->primal = primal;
    call->line = line;
    Type::getTape().add_step(std::move(call));
  }

 private:
  struct Call : detail::Step<Real> {
    using Access = VectorAccessInterface<Real, int>;

    void run(detail::Sweep sweep, Access& access) override {
      if (sweep == detail::Sweep::primal && primal) return replay(access);
      const bool is_reverse = sweep == detail::Sweep::reverse && reverse;
      if (!is_reverse && !(sweep == detail::Sweep::forward && forward)) detail::raise_no_callback(sweep, line);
      for (std::size_t direction = 0; direction < access.getVectorSize(); ++direction) {
        std::vector<Real> dx(x.size());
        std::vector<Real> dy(y.size());
        if (is_reverse) {
          for (std::size_t i = 0; i < y.size(); ++i) dy[i] = access.getAdjoint(outputs[i], direction);
          reverse(x.data(), dx.data(), x.size(), y.data(), dy.data(), y.size(), &data);
        } else {
          for (std::size_t i = 0; i < x.size(); ++i) dx[i] = access.getAdjoint(inputs[i], direction);
          forward(x.data(), dx.data(), x.size(), y.data(), dy.data(), y.size(), &data);
        }
        for (const int output : outputs) access.resetAdjoint(output, direction);
        const std::vector<int>& targets = is_reverse ? inputs : outputs;
        for (std::size_t i = 0; i < targets.size(); ++i)
          access.updateAdjoint(targets[i], direction, (is_reverse ? dx : dy)[i]);
      }
    }

    void replay(Access& access) {
      for (std::size_t i = 0; i < x.size(); ++i) access.refresh(inputs[i], x[i]);
      primal(x.data(), x.size(), y.data(), y.size(), &data);
      for (std::size_t i = 0; i < y.size(); ++i) access.setPrimal(outputs[i], y[i]);
    }

    [[nodiscard]] std::size_t bytes() const override {
      return sizeof *this + ((x.size() + y.size()) * (sizeof(Real) + sizeof(int)));
    }

    std::vector<int> inputs, outputs;
    std::vector<Real> x, y;
    Data data;
    ReverseFunc reverse = nullptr;
    ForwardFunc forward = nullptr;
    PrimalFunc primal = nullptr;
    Line line{};
  };

  void register_outputs() {
    if (!Type::getTape().isActive()) return;
    for (Type* y : outputs_) {
      Type::getTape().registerExternalFunctionOutput(*y);
      call_->outputs.push_back(y->getIdentifier());
      call_->y.push_back(y->unwatched());
    }
  }

  std::unique_ptr<Call> call_ = std::make_unique<Call>();
  std::vector<Type> held_;  ///< These copies keep the inputs' indices from being reused before the call is on the tape.
  std::vector<Type*> outputs_;
};

/// Computes `product = a b`, for an n by k and a k by m matrix. The product may overlap its factors.
template <class Type>
void matrixMatrixMultiplicationRowMajor(const Type* a, const Type* b, Type* product, int n, int k, int m) {
  std::vector<Type> sums(static_cast<std::size_t>(n) * m);
  for (std::ptrdiff_t i = 0; i < n; ++i)
    for (std::ptrdiff_t l = 0; l < k; ++l)
      for (std::ptrdiff_t j = 0; j < m; ++j) sums[(i * m) + j] += a[(i * k) + l] * b[(l * m) + j];
  std::copy(sums.begin(), sums.end(), product);
}

/// A matrix by columns is its transpose by rows, and (a b)' = b' a'.
template <class Type>
void matrixMatrixMultiplicationColMajor(const Type* a, const Type* b, Type* product, int n, int k, int m) {
  matrixMatrixMultiplicationRowMajor(b, a, product, m, k, n);  // NOLINT(readability-suspicious-call-argument)
}

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

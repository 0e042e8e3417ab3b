// Turns `ebb::split(f).primal`, or any function with that interface, into an external function of the tape. Here such a
// function is called a *kernel*.
#pragma once

#include <ebb/detail/tape/external.hpp>
#include <functional>
#include <optional>
#include <tuple>

namespace ebb::detail {

template <class Real, class T, class = void>
inline constexpr bool holds_reals = std::is_same_v<maths::NumberOf<T>, Real>;
template <class Real, class T>
inline constexpr bool holds_reals<Real, T, std::void_t<decltype(*std::begin(std::declval<T&>()))>> =
    std::is_same_v<std::decay_t<decltype(*std::begin(std::declval<T&>()))>, Real>;

template <class T, class = void>
inline constexpr bool is_resizable = false;
template <class T>
inline constexpr bool is_resizable<T, std::void_t<decltype(std::declval<T&>().resize(1))>> = true;

/// Whether a copy of a `T` is known to share no memory with the original.
template <class T>
inline constexpr bool is_self_contained = std::is_arithmetic_v<T> || std::is_enum_v<T>;
template <class T>
inline constexpr bool is_self_contained<std::vector<T>> = is_self_contained<T>;
template <class T, std::size_t Size>
inline constexpr bool is_self_contained<std::array<T, Size>> = is_self_contained<T>;

/// The tape's numbers that one call of a kernel reads and writes.
template <class Real>
struct KernelNumbers {
  std::vector<const Real*> inputs;
  std::vector<Real*> outputs;
  Line line;
};

/// An argument that holds no active numbers. A tape that replays keeps a copy of it.
template <class Real, class Parameter, class Argument, bool = holds_reals<Real, std::remove_reference_t<Argument>>>
class KernelArgument {
  using Value = typename Real::Value;
  using Given = std::remove_reference_t<Argument>;
  static constexpr bool is_copied_again =
      Real::replays && std::is_lvalue_reference_v<Parameter> && !std::is_const_v<std::remove_reference_t<Parameter>>;

 public:
  static constexpr bool may_point = !is_self_contained<std::decay_t<Argument>>;

  KernelArgument(Argument&& argument, KernelNumbers<Real>&) : kept_(argument), given_(std::addressof(argument)) {}

  /// Returns the argument to pass. The first call writes to the caller's object, and each replay to a fresh copy of its
  /// original value.
  auto& value() {
    if constexpr (is_copied_again && !std::is_const_v<Given>) {
      return given_ ? *std::exchange(given_, nullptr) : scratch_.emplace(kept_);
    } else if constexpr (is_copied_again) {
      return scratch_.emplace(kept_);
    } else {
      return kept_;
    }
  }
  static std::nullptr_t adjoint() { return nullptr; }
  void load(const Value*&) {}
  void store(Value*&, Line) {}
  void seed(const Value*&) {}
  void take(Value*&) {}

 private:
  std::conditional_t<Real::replays, std::decay_t<Argument>, Given&> kept_;
  Given* given_;
  std::optional<std::conditional_t<is_copied_again, std::decay_t<Argument>, bool>> scratch_;
};

/// An argument that is a number or a range of numbers, for a parameter that is a number, a pointer or a container.
template <class Real, class Parameter, class Argument>
class KernelArgument<Real, Parameter, Argument, true> {
  using Value = typename Real::Value;
  using Plain = std::decay_t<Parameter>;
  using Storage = std::conditional_t<std::is_pointer_v<Plain>, std::vector<Value>, Plain>;
  static constexpr bool is_written = (std::is_pointer_v<Parameter> || std::is_lvalue_reference_v<Parameter>) &&
                                     !std::is_const_v<std::remove_pointer_t<std::remove_reference_t<Parameter>>>;

 public:
  static constexpr bool may_point = false;

  KernelArgument(Argument&& argument, KernelNumbers<Real>& numbers) : size_(numbers.inputs.size()) {
    list_numbers(argument, numbers.inputs);
    if constexpr (is_written) list_numbers(argument, numbers.outputs);
    size_ = numbers.inputs.size() - size_;
    if constexpr (is_resizable<Storage>) values_.resize(size_);
    require_size(numbers.line);
    adjoints_ = values_;
  }

  decltype(auto) value() {
    if constexpr (std::is_pointer_v<Plain>) {
      return values_.data();
    } else {
      return static_cast<std::conditional_t<std::is_rvalue_reference_v<Parameter>, Storage&&, Storage&>>(values_);
    }
  }

  auto* adjoint() {
    if constexpr (std::is_pointer_v<Plain>) {
      return adjoints_.data();
    } else {
      return &adjoints_;
    }
  }

  void load(const Value*& x) {
    std::copy_n(std::exchange(x, x + size_), size_, numbers_of(values_));
    std::fill_n(numbers_of(adjoints_), size_, Value(0));
  }

  void store(Value*& y, Line line) {
    if constexpr (is_written) {
      require_size(line);
      y = std::copy_n(numbers_of(values_), size_, y);
    }
  }

  void seed(const Value*& dy) {
    if constexpr (is_written) std::copy_n(std::exchange(dy, dy + size_), size_, numbers_of(adjoints_));
  }

  void take(Value*& dx) {
    dx = std::copy_n(numbers_of(adjoints_), size_, dx);
    std::fill_n(numbers_of(adjoints_), size_, Value(0));
  }

 private:
  static Value* numbers_of(Value& only) { return &only; }
  template <class Container>
  static auto numbers_of(Container& all) -> decltype(all.data()) {
    return all.data();
  }

  void require_size(Line line) const {
    std::size_t size = 1;
    if constexpr (!std::is_arithmetic_v<Storage>) size = values_.size();
    if (size != size_) raise("an argument and the kernel's parameter differ in size, or the kernel resized it", line);
  }

  std::size_t size_;
  Storage values_{};
  Storage adjoints_{};
};

template <class Returned, class = void>
inline constexpr bool has_value = false;
template <class Returned>
inline constexpr bool has_value<Returned, std::void_t<decltype(Returned::value)>> = true;

template <class Real, class Primal, class Signature, class Positions, class... Arguments>
class Kernel;

template <class Real, class Primal, class Returned, class... Parameters, std::size_t... K, class... Arguments>
class Kernel<Real, Primal, std::function<Returned(Parameters...)>, std::index_sequence<K...>, Arguments...> {
  using Value = typename Real::Value;
  static_assert(sizeof...(Parameters) == 2 * sizeof...(Arguments),
                "call: give the kernel's arguments, without adjoints");
  static_assert(std::is_floating_point_v<Value>, "call: a compiled kernel has first derivatives only");

 public:
  static constexpr bool returns_number = has_value<Returned>;

  Kernel(Primal primal, KernelNumbers<Real>& numbers, Arguments&&... arguments)
      : primal_(std::move(primal)),
        arguments_(new All{{{std::forward<Arguments>(arguments), numbers}}...}),
        inputs_(numbers.inputs.size()),
        outputs_(numbers.outputs.size() + (returns_number ? 1 : 0)),
        line_(numbers.line) {
    if (numbers.outputs.empty()) return;
    std::vector<const Real*> sorted = numbers.inputs;
    std::sort(sorted.begin(), sorted.end(), std::less<>());
    for (const Real* output : numbers.outputs)
      if (const auto [first, end] = std::equal_range(sorted.begin(), sorted.end(), output, std::less<>());
          end - first > 1)
        raise("an argument that the kernel writes overlaps another; pass a copy", line_);
  }

  void primal(const Value* x, Value* y) {
    constexpr bool is_watched = Real::replays && (Bound<K>::may_point || ...);
    const bool is_first = !returned_;
    if (is_watched && !is_first) require_same_as_recorded();
    run(x, y);
    if (is_watched && is_first) {
      recorded_point_.assign(x, x + inputs_);
      recorded_results_.assign(y, y + outputs_);
    }
  }

  void reverse(const Value* dy, Value* dx) {
    (at<K>().seed(dy), ...);
    if constexpr (returns_number) {
      returned_->context.propagate(*dy);
    } else {
      returned_->propagate();
    }
    (at<K>().take(dx), ...);
  }

  /// A context has only a reverse sweep, so the forward sweep computes the Jacobian row by row.
  void forward(const Value* dx, Value* dy) {
    std::vector<Value> seeds(outputs_);
    std::vector<Value> row(inputs_);
    for (std::size_t output = 0; output < outputs_; ++output) {
      seeds[output] = 1;
      reverse(seeds.data(), row.data());
      seeds[output] = 0;
      for (std::size_t input = 0; input < inputs_; ++input) dy[output] += maths::scale(dx[input], row[input]);
    }
  }

  [[nodiscard]] std::size_t bytes() const {
    const std::size_t own = ((2 * inputs_) + recorded_point_.size() + recorded_results_.size()) * sizeof(Value);
    if constexpr (returns_number) {
      return returned_->context.bytes() + own;
    } else {
      return returned_->bytes() + own;
    }
  }

 private:
  template <std::size_t Position>
  using Bound = KernelArgument<Real, std::tuple_element_t<Position, std::tuple<Parameters...>>,
                               std::tuple_element_t<Position, std::tuple<Arguments...>>>;

  template <std::size_t Position>
  struct Slot {
    Bound<Position> operand;
  };

  struct All : Slot<K>... {};

  template <std::size_t Position>
  Bound<Position>& at() {
    return static_cast<Slot<Position>&>(*arguments_).operand;
  }

  void run(const Value* x, Value* y) {
    (at<K>().load(x), ...);
    returned_.emplace(primal_(at<K>().value()..., at<K>().adjoint()...));
    (at<K>().store(y, line_), ...);
    if constexpr (returns_number) *y = returned_->value;
  }

  /// Appends the gradient of a sum of the outputs, with weights that are unlikely to cancel.
  void append_slopes(std::vector<Value>& results) {
    std::vector<Value> weights(outputs_);
    for (std::size_t i = 0; i < outputs_; ++i) weights[i] = 2 + std::sin(static_cast<Value>(i + 1));
    results.resize(outputs_ + inputs_);
    reverse(weights.data(), results.data() + outputs_);
  }

  /// Checks that the memory behind the arguments is unchanged. Its extent is not known, so the check runs the kernel
  /// again at the recorded point and compares the results.
  void require_same_as_recorded() {
    if (recorded_results_.size() == outputs_) append_slopes(recorded_results_);
    std::vector<Value> results(outputs_);
    run(recorded_point_.data(), results.data());
    append_slopes(results);
    Value largest = 0;
    for (const Value result : recorded_results_)
      if (std::isfinite(result)) largest = std::max(largest, std::fabs(result));
    // The comparison has a tolerance, because threads may add in another order each time.
    const auto is_same = [largest](Value before, Value now) {
      constexpr Value epsilon = std::numeric_limits<Value>::epsilon();
      constexpr Value roundings = 64;
      if (!std::isfinite(before)) return before == now || (std::isnan(before) && std::isnan(now));
      return std::fabs(now - before) <= (std::sqrt(epsilon) * std::fabs(before)) + (roundings * epsilon * largest);
    };
    if (!std::equal(recorded_results_.begin(), recorded_results_.end(), results.begin(), is_same))
      raise(
          "this kernel no longer gives what it gave when it was recorded, since memory that an argument points to has "
          "changed; give the kernel that data as a container, which the tape copies, or reset and record again",
          line_);
  }

  Primal primal_;
  std::unique_ptr<All> arguments_;  ///< They are on the heap because the context points to their adjoints.
  std::size_t inputs_;
  std::size_t outputs_;
  Line line_;
  std::optional<Returned> returned_;
  std::vector<Value> recorded_point_;
  std::vector<Value> recorded_results_;  ///< The outputs, followed from the first replay on by their slopes.
};

template <class Split>
auto primal_of(Split split, maths::Preference<1>) -> decltype(split.primal) {
  return std::move(split.primal);
}
template <class Primal>
Primal primal_of(Primal primal, maths::Preference<0>) {
  return primal;
}

/// Converts an expression to a variable, and passes anything else through.
template <class Real, class T>
decltype(auto) as_variable(T&& argument) {
  if constexpr (std::is_same_v<maths::NumberOf<std::decay_t<T>>, Real> && !std::is_same_v<std::decay_t<T>, Real>) {
    return Real(argument);
  } else {
    return std::forward<T>(argument);
  }
}

template <class Options, class Primal, class... Arguments>
auto call_kernel(Journal<Options>& journal, Line line, Primal primal, Arguments&&... arguments) {
  using Real = BasicReal<Options>;
  using Made =
      Kernel<Real, Primal, decltype(std::function(primal)), std::index_sequence_for<Arguments...>, Arguments...>;
  KernelNumbers<Real> numbers{{}, {}, line};
  Made kernel(std::move(primal), numbers, std::forward<Arguments>(arguments)...);
  Real result;
  if (Made::returns_number) numbers.outputs.push_back(&result);
  External<Options, Made>::run(journal, std::move(kernel), numbers.inputs, numbers.outputs, line);
  if constexpr (Made::returns_number) return result;
}

}  // namespace ebb::detail

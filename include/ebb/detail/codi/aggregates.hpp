// CoDiPack's way to add operations and small vector types. Ebb evaluates such an operation at once, and records one
// statement for each entry of its result.
#pragma once

#include <ebb/detail/codi/helpers.hpp>
#include <ebb/detail/codi/traits.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names

/// Use this in the namespace codi. `formula` gives the transpose of `jacobian`.
#define CODI_CREATE_TRANSPOSE(Type, Transposed, formula)                  \
  template <>                                                             \
  struct ComputationTraits::TransposeImpl<Type> {                         \
    static Transposed transpose(const Type& jacobian) { return formula; } \
  }

namespace codi {
namespace RealTraits {

/// Describes a plain value as a list of numbers. A program specialises it for each of its vector types.
template <class Value, class = void>
struct AggregatedTypeTraits {
  static constexpr int Elements = 1;

  static Value& entry(Value& value, int /*index*/) { return value; }
};

template <class Value, class Inner, class Real, int Count>
struct ArrayAggregatedTypeTraitsBase {
  static constexpr int Elements = Count;

  static Inner& entry(Value& value, int index) { return reinterpret_cast<Inner*>(&value)[index]; }
};

}  // namespace RealTraits

// The bases of a program's operations, which have `primal`, and `gradient` or `gradientA` and `gradientB`.
// NOLINTBEGIN(bugprone-crtp-constructor-accessibility): programs derive from these, and inherit their constructors
template <class Real, class Operation>
struct UnaryJacobianOperation {};
template <class Real, class Operation>
struct BinaryJacobianOperation {};

/// A vector of the numbers `Inner`, whose plain counterpart is `Value`.
template <class Value, class Inner, class Impl>
struct AggregatedActiveType : ExpressionInterface<Value, Impl> {
  using Real = Value;
  using InnerActiveType = Inner;
  using Traits = RealTraits::AggregatedTypeTraits<Value>;
  static constexpr int Elements = Traits::Elements;

  AggregatedActiveType() = default;

  AggregatedActiveType(Value plain) {
    for (int i = 0; i < Elements; ++i) values[i] = Traits::entry(plain, i);
  }

  template <class Other>
  AggregatedActiveType(const ExpressionInterface<Value, Other>& other) {
    std::copy_n(other.cast().values, Elements, values);
  }

  [[nodiscard]] Value getValue() const {
    Value plain;
    for (int i = 0; i < Elements; ++i) Traits::entry(plain, i) = values[i].getValue();
    return plain;
  }

  Inner values[Elements];
};
// NOLINTEND(bugprone-crtp-constructor-accessibility)

namespace detail {

template <class T, class = void>
struct InnerOf {
  using type = maths::NumberOf<T>;
};
template <class T>
struct InnerOf<T, std::void_t<typename T::InnerActiveType>> {
  using type = typename T::InnerActiveType;
};

/// Returns the entries of an argument, which is a vector or a scalar.
template <class T>
auto entries_of(const T& argument) {
  using Inner = typename InnerOf<T>::type;
  if constexpr (std::is_void_v<maths::NumberOf<T>>) {
    return std::vector<Inner>(std::begin(argument.values), std::end(argument.values));
  } else {
    return std::vector<Inner>{Inner(argument)};
  }
}

/// Returns the adjoint of an argument: the transposed Jacobian times the seed. A number stands for its multiple of the
/// identity.
template <class Argument, class Jacobian, class Seed>
Argument pull(const Jacobian& jacobian, const Seed& seed) {
  if constexpr (RealTraits::AggregatedTypeTraits<Seed>::Elements == 1) {
    return jacobian * seed;
  } else {
    return ComputationTraits::transpose(jacobian) * seed;
  }
}

template <class Operation, class Value, class Inner, std::size_t... K, class... Arguments>
void apply_operation(Inner* results, std::index_sequence<K...>, const Arguments&... arguments) {
  using Traits = RealTraits::AggregatedTypeTraits<Value>;
  Value value = Operation::primal(arguments.getValue()...);
  const auto gradient = [&](auto position) {
    if constexpr (sizeof...(K) == 1) {
      return Operation::gradient(arguments.getValue()..., value);
    } else if constexpr (position() == 0) {
      return Operation::gradientA(arguments.getValue()..., value);
    } else {
      return Operation::gradientB(arguments.getValue()..., value);
    }
  };
  const std::tuple jacobians{gradient(std::integral_constant<std::size_t, K>{})...};
  const std::array entries{entries_of(arguments)...};
  StatementPushHelper<Inner> statement;
  const auto add = [&](auto adjoint, const std::vector<Inner>& own) {
    for (std::size_t i = 0; i < own.size(); ++i)
      statement.pushArgument(own[i],
                             RealTraits::AggregatedTypeTraits<decltype(adjoint)>::entry(adjoint, static_cast<int>(i)));
  };
  for (int row = 0; row < Traits::Elements; ++row) {
    Value seed = value;
    for (int i = 0; i < Traits::Elements; ++i) Traits::entry(seed, i) = i == row ? 1 : 0;
    (add(pull<std::decay_t<decltype(arguments.getValue())>>(std::get<K>(jacobians), seed), entries[K]), ...);
    statement.endPushStatement(results[row], Traits::entry(value, row));
  }
}

}  // namespace detail

/// The result of one of the program's operations. If that is a scalar, it is an ordinary number.
template <class Value, template <class> class Operation, class First, class... Rest>
struct ComputeExpression
    : std::conditional_t<RealTraits::AggregatedTypeTraits<Value>::Elements == 1, typename detail::InnerOf<First>::type,
                         AggregatedActiveType<Value, typename detail::InnerOf<First>::type,
                                              ComputeExpression<Value, Operation, First, Rest...>>> {
  explicit ComputeExpression(const First& first, const Rest&... rest) {
    typename detail::InnerOf<First>::type* results = nullptr;
    if constexpr (RealTraits::AggregatedTypeTraits<Value>::Elements == 1) {
      results = this;
    } else {
      results = this->values;
    }
    detail::apply_operation<Operation<Value>, Value>(results, std::index_sequence_for<First, Rest...>{}, first,
                                                     rest...);
  }
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

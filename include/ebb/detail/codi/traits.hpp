// CoDiPack's functions that treat plain, active, nested and complex numbers alike.
#pragma once

#include <ebb/detail/codi/tape.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {
namespace detail {

template <class T>
inline constexpr bool is_complex = false;
template <class T>
inline constexpr bool is_complex<std::complex<T>> = true;
template <class T>
inline constexpr bool is_complex<ActiveComplex<T>> = true;

/// Returns the two parts of a complex number. A copy of a part would lose its derivative while the tape is passive.
template <class T>
auto* parts(T& z) {
  using Part = typename T::value_type;
  return reinterpret_cast<std::conditional_t<std::is_const_v<T>, const Part, Part>*>(&z);
}

/// The number of types that are nested in `T`.
template <class T>
inline constexpr std::size_t depth = 0;
template <class Tape>
inline constexpr std::size_t depth<ActiveType<Tape>> = 1 + depth<typename Tape::Real>;

template <class T, bool StoresPrimals>
inline constexpr bool is_tape = false;
template <class Real, class Gradient, bool StoresPrimals, bool ReusesIndices, class Tag>
inline constexpr bool is_tape<ReverseTape<Real, Gradient, StoresPrimals, ReusesIndices, Tag>, StoresPrimals> = true;

constexpr std::size_t binomial(std::size_t n, std::size_t k) {
  return k > n ? 0 : k == 0 ? 1 : binomial(n - 1, k - 1) * n / k;
}

}  // namespace detail

namespace RealTraits {

template <class T>
using Real = typename detail::ValueOf<T>::type;
template <class T>
using PassiveReal = ebb::detail::ScalarOf<T>;

template <class T>
constexpr std::size_t MaxDerivativeOrder() {
  return detail::depth<T>;
}

template <class T>
auto getPassiveValue(const T& x, [[maybe_unused]] detail::Line line = detail::Line::here()) {
  if constexpr (std::is_arithmetic_v<T>) {
    return x;
  } else if constexpr (detail::is_forward<T>) {
    return getPassiveValue(x.getValue(), line);
  } else {
    return getPassiveValue(x.getValue(line), line);
  }
}

template <class T>
bool isTotalZero(const T& x) {
  return detail::maths::is_zero(x);
}

template <class T>
auto getValue(const T& x) {
  if constexpr (detail::is_complex<T>) {
    return std::complex<Real<typename T::value_type>>(getValue(x.real()), getValue(x.imag()));
  } else if constexpr (std::is_arithmetic_v<T>) {
    return x;
  } else {
    return x.getValue();
  }
}

template <class T>
auto getIdentifier(const T& x) {
  if constexpr (detail::is_complex<T>) {
    return std::array{detail::parts(x)[0].getIdentifier(), detail::parts(x)[1].getIdentifier()};
  } else {
    return x.getIdentifier();
  }
}

#define EBB_DETAIL_FOR_PARTS(name)               \
  template <class Tape>                          \
  auto name(ActiveType<Tape>& x) {               \
    return ActiveType<Tape>::getTape().name(x);  \
  }                                              \
  template <class Tape>                          \
  void name(std::complex<ActiveType<Tape>>& z) { \
    name(detail::parts(z)[0]);                   \
    name(detail::parts(z)[1]);                   \
  }
EBB_DETAIL_FOR_PARTS(registerInput)
EBB_DETAIL_FOR_PARTS(registerOutput)
EBB_DETAIL_FOR_PARTS(registerExternalFunctionOutput)
#undef EBB_DETAIL_FOR_PARTS

template <class T>
struct TapeRegistration {
  static void registerInput(T& x) { RealTraits::registerInput(x); }
  static void registerOutput(T& y) { RealTraits::registerOutput(y); }
  static auto registerExternalFunctionOutput(T& y) { return RealTraits::registerExternalFunctionOutput(y); }
};

/// Takes a number apart, and puts it together again.
template <class T, bool = detail::is_complex<T>>
struct DataExtraction {
  using Real = typename T::Real;
  using Identifier = typename T::Identifier;
  using TapeData = std::decay_t<decltype(detail::tape_data(std::declval<T&>()))>;

  static Real getValue(const T& x) { return x.getValue(); }
  static Identifier getIdentifier(const T& x) { return x.getIdentifier(); }
  static TapeData getTapeData(const T& x) { return detail::tape_data(x); }
  static void setValue(T& x, const Real& value) { x.setValue(value); }
  static void setTapeData(T& x, const TapeData& data) { detail::tape_data(x) = data; }
};

template <class T>
struct DataExtraction<T, true> {
  using Part = DataExtraction<typename T::value_type>;
  using Real = std::complex<typename Part::Real>;
  using Identifier = std::array<typename Part::Identifier, 2>;
  using TapeData = std::array<typename Part::TapeData, 2>;

  static Real getValue(const T& z) { return RealTraits::getValue(z); }
  static Identifier getIdentifier(const T& z) { return RealTraits::getIdentifier(z); }
  static TapeData getTapeData(const T& z) {
    return {Part::getTapeData(detail::parts(z)[0]), Part::getTapeData(detail::parts(z)[1])};
  }
  static void setValue(T& z, const Real& value) {
    detail::parts(z)[0].setValue(value.real());
    detail::parts(z)[1].setValue(value.imag());
  }
  static void setTapeData(T& z, const TapeData& data) {
    for (const int i : {0, 1}) Part::setTapeData(detail::parts(z)[i], data[i]);
  }
};

}  // namespace RealTraits

// Defines the three forms in which CoDiPack offers a property of the type `T`.
#define EBB_DETAIL_PROPERTY(Name, ...)                  \
  template <class T>                                    \
  inline constexpr bool is##Name = (__VA_ARGS__);       \
  template <class T>                                    \
  struct Is##Name : std::bool_constant<is##Name<T>> {}; \
  template <class T, class Result = void>               \
  using EnableIf##Name = std::enable_if_t<is##Name<T>, Result>;

namespace TapeTraits {
EBB_DETAIL_PROPERTY(ForwardTape, detail::is_forward<ActiveType<T>>)
EBB_DETAIL_PROPERTY(JacobianTape, detail::is_tape<T, false>)
EBB_DETAIL_PROPERTY(PrimalValueTape, detail::is_tape<T, true>)
EBB_DETAIL_PROPERTY(ReverseTape, isJacobianTape<T> || isPrimalValueTape<T>)
}  // namespace TapeTraits

namespace ExpressionTraits {
EBB_DETAIL_PROPERTY(Expression, !std::is_void_v<detail::maths::NumberOf<T>>)
EBB_DETAIL_PROPERTY(LhsExpression, detail::depth<T> > 0)
}  // namespace ExpressionTraits

namespace RealTraits {
EBB_DETAIL_PROPERTY(PassiveReal, !ExpressionTraits::isExpression<T>)
EBB_DETAIL_PROPERTY(NotPassiveReal, ExpressionTraits::isExpression<T>)
}  // namespace RealTraits

#undef EBB_DETAIL_PROPERTY

namespace ComputationTraits {

/// CODI_CREATE_TRANSPOSE specialises this for a program's own type.
template <class T>
struct TransposeImpl {
  static T transpose(const T& x) {
    static_assert(detail::is_complex<T> || std::is_convertible_v<double, T>, "this type needs a CODI_CREATE_TRANSPOSE");
    if constexpr (detail::is_complex<T>) return std::conj(x);
    return x;
  }
};

template <class T>
auto transpose(const T& x) {
  return TransposeImpl<T>::transpose(x);
}

}  // namespace ComputationTraits

/// Presents the adjoints of a sweep as those of `Type`.
template <class Type>
struct AggregatedTypeVectorAccessWrapperFactory {
  using RType = VectorAccessInterface<typename Type::Real, int>;

  static RType* create(RType* access) { return access; }
  static void destroy(RType*) {}
};

template <class Part>
struct AggregatedTypeVectorAccessWrapperFactory<std::complex<Part>> {
  struct RType {
    using Real = std::complex<typename Part::Real>;
    using Identifier = std::array<int, 2>;

    [[nodiscard]] std::size_t getVectorSize() const { return access.getVectorSize(); }
    bool hasPrimals() { return access.hasPrimals(); }
    Real getPrimal(const Identifier& id) { return {access.getPrimal(id[0]), access.getPrimal(id[1])}; }
    void setPrimal(const Identifier& id, const Real& value) {
      access.setPrimal(id[0], value.real());
      access.setPrimal(id[1], value.imag());
    }
    Real getAdjoint(const Identifier& id, std::size_t i) {
      return {access.getAdjoint(id[0], i), access.getAdjoint(id[1], i)};
    }
    void resetAdjoint(const Identifier& id, std::size_t i) {
      for (const int part : id) access.resetAdjoint(part, i);
    }
    void updateAdjoint(const Identifier& id, std::size_t i, const Real& amount) {
      access.updateAdjoint(id[0], i, amount.real());
      access.updateAdjoint(id[1], i, amount.imag());
    }

    VectorAccessInterface<typename Part::Real, int>& access;
  };

  static RType* create(VectorAccessInterface<typename Part::Real, int>* access) { return new RType{*access}; }
  static void destroy(RType* wrapper) { delete wrapper; }
};

/// Selects the derivatives of a nested type. Of those with one order, the ones inside its value come first, and then
/// the ones inside its gradient.
template <class Type>
class DerivativeAccess {
  using Line = detail::Line;
  static constexpr std::size_t depth = detail::depth<Type>;

 public:
  template <std::size_t Order, std::size_t Index, class T>
  static auto& derivative(T& x) {
    constexpr std::size_t levels = detail::depth<std::remove_const_t<T>>;
    static_assert(Index < detail::binomial(levels, Order), "this type has no such derivative");
    if constexpr (levels == 0) {
      return x;
    } else if constexpr (constexpr std::size_t in_value = detail::binomial(levels - 1, Order); Index < in_value) {
      return derivative<Order, Index>(x.value());
    } else {
      return derivative<Order - 1, Index - in_value>(x.gradient());
    }
  }

  template <class T>
  static auto& derivative(T& x, std::size_t order, std::size_t index, Line line = Line::here()) {
    constexpr std::size_t levels = detail::depth<std::remove_const_t<T>>;
    if (index >= detail::binomial(levels, order)) detail::raise("this type has no such derivative", line);
    if constexpr (levels == 0) {
      return x;
    } else {
      const std::size_t in_value = detail::binomial(levels - 1, order);
      return index < in_value ? derivative(x.value(), order, index, line)
                              : derivative(x.gradient(), order - 1, index - in_value, line);
    }
  }

  template <class T>
  static void setAllDerivatives(Type& x, std::size_t order, const T& given) {
    for (std::size_t i = 0; i < detail::binomial(depth, order); ++i) derivative(x, order, i) = given;
  }
  template <class T>
  static void setAllDerivativesForward(Type& x, std::size_t order, const T& given) {
    DerivativeAccess<typename Type::Real>::setAllDerivatives(x.value(), order, given);
  }
  template <class T>
  static void setAllDerivativesReverse(Type& x, std::size_t order, const T& given) {
    DerivativeAccess<typename Type::Gradient>::setAllDerivatives(x.gradient(), order - 1, given);
  }

  template <std::size_t Order, class T>
  static void setAllDerivatives(Type& x, const T& given) {
    set_each<Order>(x, given, std::make_index_sequence<detail::binomial(depth, Order)>{});
  }
  template <std::size_t Order, class T>
  static void setAllDerivativesForward(Type& x, const T& given) {
    DerivativeAccess<typename Type::Real>::template setAllDerivatives<Order>(x.value(), given);
  }
  template <std::size_t Order, class T>
  static void setAllDerivativesReverse(Type& x, const T& given) {
    DerivativeAccess<typename Type::Gradient>::template setAllDerivatives<Order - 1>(x.gradient(), given);
  }

 private:
  template <std::size_t Order, class T, std::size_t... Index>
  static void set_each(Type& x, const T& given, std::index_sequence<Index...>) {
    ((derivative<Order, Index>(x) = given), ...);
  }
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

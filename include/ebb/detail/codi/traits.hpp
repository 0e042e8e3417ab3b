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

}  // namespace RealTraits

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

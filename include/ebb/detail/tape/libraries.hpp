// What the standard library and Eigen need in order to compute with Ebb's numbers.
#pragma once

#include <complex>
#include <ebb/detail/tape/operations.hpp>
#include <limits>

namespace ebb::detail::maths {

// std::complex takes only its own type as a real operand.
#define EBB_DETAIL_MIXED(symbol)                                                                                      \
  template <class Number, class T,                                                                                    \
            std::enable_if_t<std::is_same_v<CommonNumber<Number, T>, Number> && !std::is_same_v<T, Number>, int> = 0> \
  std::complex<Number> operator symbol(const std::complex<Number>& z, const T& x) {                                   \
    return z symbol Number(x);                                                                                        \
  }                                                                                                                   \
  template <class Number, class T,                                                                                    \
            std::enable_if_t<std::is_same_v<CommonNumber<Number, T>, Number> && !std::is_same_v<T, Number>, int> = 0> \
  std::complex<Number> operator symbol(const T& x, const std::complex<Number>& z) {                                   \
    return Number(x) symbol z;                                                                                        \
  }
EBB_DETAIL_MIXED(+)
EBB_DETAIL_MIXED(-)
EBB_DETAIL_MIXED(*)
EBB_DETAIL_MIXED(/)
#undef EBB_DETAIL_MIXED

// The library's own sqrt and pow have short cuts on the axes, which drop the derivative across them.

template <class Number>
std::complex<Number> complex_sqrt(const std::complex<Number>& z) {
  const Number x = z.real();
  const Number y = z.imag();
  const Number larger = sqrt((hypot(x, y) + (x < 0 ? Number(-x) : x)) / 2);
  if (larger == 0) return {larger, y};
  const Number smaller = y / (2 * larger);
  if (x >= 0) return {larger, smaller};
  return signbit(y) ? std::complex<Number>(-smaller, -larger) : std::complex<Number>(smaller, larger);
}

template <class Number>
std::complex<Number> complex_pow(const std::complex<Number>& z, const Number& power) {
  const Number radius = pow(hypot(z.real(), z.imag()), power);
  const Number angle = power * atan2(z.imag(), z.real());
  // Whole powers are smooth at the origin, where the polar form is not.
  if (radius == 0 && power >= 1 && power == floor(power)) return std::pow(z, static_cast<int>(power));
  return {radius * cos(angle), radius * sin(angle)};
}

}  // namespace ebb::detail::maths

// Existing code writes std::sin(x).
// NOLINTBEGIN(bugprone-std-namespace-modification)
namespace std {
#define EBB_DETAIL_USING(name) using ebb::detail::maths::name;
#define EBB_DETAIL_USING_FIRST(name, Partials) EBB_DETAIL_USING(name)
EBB_DETAIL_FUNCTIONS(EBB_DETAIL_USING_FIRST)
EBB_DETAIL_QUESTIONS(EBB_DETAIL_USING)
using ebb::detail::maths::max, ebb::detail::maths::min, ebb::detail::maths::ldexp, ebb::detail::maths::scalbn,
    ebb::detail::maths::frexp, ebb::detail::maths::modf;
#undef EBB_DETAIL_USING
#undef EBB_DETAIL_USING_FIRST
}  // namespace std
// NOLINTEND(bugprone-std-namespace-modification)

// Declared here, so that Eigen may be included before, after, or not at all.
namespace Eigen {  // NOLINT(readability-identifier-naming)
template <class T>
struct NumTraits;
template <class T>
struct GenericNumTraits;
template <class A, class B, class Operation>
struct ScalarBinaryOpTraits;
}  // namespace Eigen

namespace ebb::detail {

// NOLINTBEGIN(readability-identifier-naming): Eigen's names
template <class Number>
struct EigenTraits : Eigen::GenericNumTraits<Number> {
  enum : std::uint8_t { RequireInitialization = 1, ReadCost = 1, AddCost = 8, MulCost = 8 };
  static Number dummy_precision() { return Eigen::NumTraits<ScalarOf<Number>>::dummy_precision(); }
};

template <class Number>
struct EigenResult {
  using ReturnType = Number;
};
// NOLINTEND(readability-identifier-naming)

}  // namespace ebb::detail

/// For a class template of numbers, at file scope.
#define EBB_DETAIL_TRAITS(Parameters, Number)                                                                          \
  namespace std {                                                                                                      \
  template <Parameters>                                                                                                \
  struct numeric_limits<Number> : numeric_limits<ebb::detail::ScalarOf<Number>> {};                                    \
  template <Parameters>                                                                                                \
  complex<Number> sqrt(const complex<Number>& z) {                                                                     \
    return ebb::detail::maths::complex_sqrt(z);                                                                        \
  }                                                                                                                    \
  template <Parameters>                                                                                                \
  complex<Number> pow(const complex<Number>& z, const Number& power) {                                                 \
    return ebb::detail::maths::complex_pow(z, power);                                                                  \
  }                                                                                                                    \
  template <Parameters, class Power, enable_if_t<is_floating_point_v<Power>, int> = 0>                                 \
  complex<Number> pow(const complex<Number>& z, const Power& power) {                                                  \
    return ebb::detail::maths::complex_pow(z, Number(power));                                                          \
  }                                                                                                                    \
  }                                                                                                                    \
  namespace Eigen {                                                                                                    \
  template <Parameters>                                                                                                \
  struct NumTraits<Number> : ebb::detail::EigenTraits<Number> {};                                                      \
  template <Parameters, class Operation>                                                                               \
  struct ScalarBinaryOpTraits<Number, ebb::detail::ScalarOf<Number>, Operation> : ebb::detail::EigenResult<Number> {}; \
  template <Parameters, class Operation>                                                                               \
  struct ScalarBinaryOpTraits<ebb::detail::ScalarOf<Number>, Number, Operation> : ebb::detail::EigenResult<Number> {}; \
  }

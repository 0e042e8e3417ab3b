// What std::complex lacks for Ebb's numbers: operands of mixed types, and derivatives on the axes.
#pragma once

#include <complex>
#include <ebb/detail/tape/operations.hpp>

namespace ebb::detail::maths {

template <class Part>
Part part_of(const std::complex<Part>*);
template <class T, class = std::enable_if_t<is_constant<T> || !std::is_void_v<NumberOf<T>>>>
T part_of(const T*);

/// The type of a complex number's parts, or else the type of the real operand itself.
template <class T>
using PartOf = decltype(maths::part_of(static_cast<const T*>(nullptr)));

/// The Number of two operands that std::complex does not accept: one of them is complex, and their parts differ in
/// type.
template <class A, class B>
using MixedNumber = std::enable_if_t<!(std::is_same_v<PartOf<A>, A> && std::is_same_v<PartOf<B>, B>) &&
                                         !std::is_same_v<PartOf<A>, PartOf<B>>,
                                     CommonNumber<PartOf<A>, PartOf<B>>>;

/// Converts an operand to a Number, or to a complex Number if it is complex.
template <class Number, class T>
auto lifted(const T& x) {
  if constexpr (std::is_same_v<PartOf<T>, T>) {
    return Number(x);
  } else {
    return std::complex<Number>(x.real(), x.imag());
  }
}

#define EBB_DETAIL_MIXED(symbol)                                     \
  template <class A, class B, class Number = MixedNumber<A, B>>      \
  auto operator symbol(const A& a, const B& b) {                     \
    return maths::lifted<Number>(a) symbol maths::lifted<Number>(b); \
  }
EBB_DETAIL_MIXED(+)
EBB_DETAIL_MIXED(-)
EBB_DETAIL_MIXED(*)
EBB_DETAIL_MIXED(/)
EBB_DETAIL_MIXED(==)
EBB_DETAIL_MIXED(!=)
#undef EBB_DETAIL_MIXED

// These replace the library's complex functions that take a root or a power, whose short cuts on the axes drop the
// derivative across the axis.

template <class Number>
std::complex<Number> complex_sqrt(const std::complex<Number>& z) {
  const Number x = z.real();
  const Number y = z.imag();
  const Number larger = sqrt((hypot(x, y) + (x < 0 ? Number(-x) : x)) / 2);
  if (larger == 0) return {larger, copysign(larger, y)};
  const Number smaller = y / (2 * larger);
  if (x >= 0) return {larger, smaller};
  return signbit(y) ? std::complex<Number>(-smaller, -larger) : std::complex<Number>(smaller, larger);
}

// The inverse functions are Kahan's formulas, in which the sign of a zero chooses the side of a branch cut.

template <class Number>
std::complex<Number> complex_asin(const std::complex<Number>& z) {
  const auto a = complex_sqrt<Number>({1 - z.real(), -z.imag()});
  const auto b = complex_sqrt<Number>({1 + z.real(), z.imag()});
  return {atan2(z.real(), (a.real() * b.real()) - (a.imag() * b.imag())),
          asinh((a.real() * b.imag()) - (a.imag() * b.real()))};
}

template <class Number>
std::complex<Number> complex_acos(const std::complex<Number>& z) {
  const auto a = complex_sqrt<Number>({1 - z.real(), -z.imag()});
  const auto b = complex_sqrt<Number>({1 + z.real(), z.imag()});
  return {2 * atan2(a.real(), b.real()), asinh((b.real() * a.imag()) - (b.imag() * a.real()))};
}

/// asinh z = i asin(-i z)
template <class Number>
std::complex<Number> complex_asinh(const std::complex<Number>& z) {
  const auto w = complex_asin<Number>({z.imag(), -z.real()});
  return {-w.imag(), w.real()};
}

/// acosh z = i acos z in the upper half plane, and -i acos z in the lower.
template <class Number>
std::complex<Number> complex_acosh(const std::complex<Number>& z) {
  const auto w = complex_acos(z);
  return signbit(z.imag()) ? std::complex<Number>(w.imag(), -w.real()) : std::complex<Number>(-w.imag(), w.real());
}

template <class Number>
std::complex<Number> complex_pow(const std::complex<Number>& z, const Number& power) {
  const Number radius = pow(hypot(z.real(), z.imag()), power);
  const Number angle = power * atan2(z.imag(), z.real());
  // Integer powers are smooth at the origin, where the polar form is not.
  if (radius == 0 && power >= 1 && power == floor(power)) return std::pow(z, static_cast<int>(power));
  return {radius * cos(angle), radius * sin(angle)};
}

template <class Number>
std::complex<Number> complex_pow(const std::complex<Number>& z, const std::complex<Number>& power) {
  if (z.real() != 0 || z.imag() != 0) return std::exp(power * std::log(z));
  // At the origin the result does not depend on the power, and only a real power has a derivative in z.
  return power.imag() == 0 ? maths::complex_pow(z, power.real()) : std::complex<Number>();
}

template <class Number>
std::complex<Number> complex_pow(const Number& x, const std::complex<Number>& power) {
  return maths::complex_pow(std::complex<Number>(x), power);
}

template <class A, class B, class Number = MixedNumber<A, B>>
std::complex<Number> pow(const A& a, const B& b) {
  return maths::complex_pow(maths::lifted<Number>(a), maths::lifted<Number>(b));
}

template <class A, class B, class Number = CommonNumber<A, B>>
std::complex<Number> polar(const A& radius, const B& angle) {
  return {radius * cos(Number(angle)), radius * sin(Number(angle))};
}

}  // namespace ebb::detail::maths

// The base classes that Dual, BasicReal and their expressions share.
//
// A Number has a type `Value`, a flag `replays`, and a function `apply<Operation>(operands...)`. Its `unwatched()` is
// its `value()`, but does not tell the tape that the program has read it.
#pragma once

#include <array>
#include <cstring>
#include <ebb/detail/maths/elementals.hpp>
#include <ebb/detail/tape/basics.hpp>
#include <functional>
#include <iosfwd>
#include <utility>

namespace ebb::detail::maths {

template <class Number>
struct Operand;

template <class Number>
Number number_of(const Operand<Number>*);
void number_of(const void*);

/// The Number type of an operand, or void if `T` is not an operand.
template <class T>
using NumberOf = decltype(maths::number_of(static_cast<const T*>(nullptr)));

template <class T>
inline constexpr bool is_constant = std::is_arithmetic_v<T> || (std::is_enum_v<T> && std::is_convertible_v<T, int>);

template <class Number, class T>
inline constexpr bool is_operand_of = is_constant<T> || std::is_same_v<NumberOf<T>, Number>;

/// Whether copying a `T` does more than copy bytes, although it is no expression that could be moved.
template <class T>
inline constexpr bool is_borrowed = std::is_same_v<NumberOf<T>, T> && !std::is_trivially_copyable_v<T>;

/// A default template argument that selects the overload which takes a `T` by reference, or by value.
template <class T, bool ByReference>
using Taken = std::enable_if_t<is_borrowed<T> == ByReference, int>;

template <class... T>
struct FirstNumber {};
template <class T, class... Rest>
struct FirstNumber<T, Rest...>
    : std::conditional_t<std::is_void_v<NumberOf<T>>, FirstNumber<Rest...>, std::enable_if<true, NumberOf<T>>> {};

/// The Number that the operands share. It exists only if each `T` is a constant or an operand of that Number, and not
/// all are constants.
template <class... T>
using CommonNumber =
    std::enable_if_t<(is_operand_of<typename FirstNumber<T...>::type, T> && ...), typename FirstNumber<T...>::type>;

template <class T>
EBB_DETAIL_INLINE auto plain_value(const T& x) {
  if constexpr (is_constant<T>) {
    return x;
  } else {
    return maths::plain_value(x.unwatched());
  }
}

/// Evaluates a test on which the program may branch. A tape that replays records the outcome, and checks it in each
/// replay.
template <class Test, class First, class... Rest>
EBB_DETAIL_INLINE auto decide([[maybe_unused]] Line line, const First& first, const Rest&... rest) {
  if constexpr (is_constant<First>) {
    return Test()(first, rest...);
  } else {
    using Number = NumberOf<First>;
    const auto outcome = maths::decide<Test>(line, first.unwatched(), rest.unwatched()...);
    if constexpr (Number::replays) Number::template expect<Test>(line, outcome, Number(first), Number(rest)...);
    return outcome;
  }
}

/// One side of a comparison. An operator cannot take the caller's line as a default argument, but this conversion can.
template <class Number>
struct Compared {
  using Kept = std::conditional_t<Number::replays, Number, typename Number::Value>;

  template <class T, std::enable_if_t<is_operand_of<Number, T>, int> = 0>
  EBB_DETAIL_INLINE Compared(const T& x, Line at = Line::here()) : kept(keep(x)), line(at) {}

  template <class T>
  EBB_DETAIL_INLINE static Kept keep(const T& x) {
    if constexpr (is_constant<T> || Number::replays) {
      return static_cast<Kept>(x);
    } else {
      return x.unwatched();
    }
  }

  Kept kept;
  Line line;
};

#define EBB_DETAIL_COMPARISON(symbol, Test)                                                             \
  EBB_DETAIL_INLINE friend bool operator symbol(const Compared<Number>& a, const Compared<Number>& b) { \
    return maths::decide<Test>(a.line, a.kept, b.kept);                                                 \
  }

/// The base of all variables and expressions. Argument-dependent look-up finds this namespace's functions through it.
template <class Number>
struct Operand {  // NOLINT(bugprone-crtp-constructor-accessibility): expressions derive from it too
  EBB_DETAIL_COMPARISON(<, std::less<>)
  EBB_DETAIL_COMPARISON(<=, std::less_equal<>)
  EBB_DETAIL_COMPARISON(>, std::greater<>)
  EBB_DETAIL_COMPARISON(>=, std::greater_equal<>)
  EBB_DETAIL_COMPARISON(==, std::equal_to<>)
  EBB_DETAIL_COMPARISON(!=, std::not_equal_to<>)
};

#undef EBB_DETAIL_COMPARISON

/// Tells a replaying tape that the program has read the plain value of `x`.
template <class X>
EBB_DETAIL_INLINE void note_reading([[maybe_unused]] Line line, [[maybe_unused]] const X& x) {
  if constexpr (NumberOf<X>::replays) NumberOf<X>::watch(line, x);
}

template <class T>
struct CastTo {
  template <class From>
  T operator()(From x) const {
    return static_cast<T>(x);
  }
};

/// Implements `explicit operator T`.
template <class T, class X>
T converted(const X& x) {
  if constexpr (std::is_floating_point_v<T>) {
    maths::note_reading({}, x);
    if constexpr (is_constant<typename X::Value>) {
      return static_cast<T>(x.unwatched());
    } else {
      return maths::converted<T>(x.unwatched());
    }
  } else {
    return maths::decide<CastTo<T>>({}, x);
  }
}

/// The base of a variable.
template <class Number>
struct Variable : Operand<Number> {  // NOLINT(bugprone-crtp-constructor-accessibility): it must stay trivial
#define EBB_DETAIL_ASSIGNMENT(symbol)                                                        \
  template <class T, std::enable_if_t<is_operand_of<Number, T> && !is_borrowed<T>, int> = 0> \
  EBB_DETAIL_INLINE Number& operator symbol## = (T other) {                                  \
    Number& self = static_cast<Number&>(*this);                                              \
    return self = self symbol std::move(other);                                              \
  }                                                                                          \
  template <class T, std::enable_if_t<is_operand_of<Number, T> && is_borrowed<T>, int> = 0>  \
  EBB_DETAIL_INLINE Number& operator symbol## = (const T& other) {                           \
    Number& self = static_cast<Number&>(*this);                                              \
    return self = self symbol other;                                                         \
  }
  EBB_DETAIL_ASSIGNMENT(+)
  EBB_DETAIL_ASSIGNMENT(-)
  EBB_DETAIL_ASSIGNMENT(*)
  EBB_DETAIL_ASSIGNMENT(/)
#undef EBB_DETAIL_ASSIGNMENT

  Number& operator++() { return *this += 1; }
  Number& operator--() { return *this -= 1; }
  Number operator++(int) { return std::exchange(static_cast<Number&>(*this), static_cast<Number&>(*this) + 1); }
  Number operator--(int) { return std::exchange(static_cast<Number&>(*this), static_cast<Number&>(*this) - 1); }

  template <class T, std::enable_if_t<std::is_arithmetic_v<T>, int> = 0>
  explicit operator T() const {
    return maths::converted<T>(static_cast<const Number&>(*this));
  }
};

template <class Char, class Traits, class T, class = CommonNumber<T>>
std::basic_ostream<Char, Traits>& operator<<(std::basic_ostream<Char, Traits>& stream, const T& x) {
  return stream << maths::plain_value(x);
}

template <class Char, class Traits, class Number>
std::basic_istream<Char, Traits>& operator>>(std::basic_istream<Char, Traits>& stream, Variable<Number>& x) {
  if (ScalarOf<Number> read{}; stream >> read) static_cast<Number&>(x) = read;
  return stream;
}

/// A tangent or an adjoint in `Width` directions.
template <class Value, int Width>
using Lanes = std::conditional_t<Width == 1, Value, std::array<Value, Width>>;

template <class Value>
EBB_DETAIL_INLINE Value& lane(Value& only, int) {
  return only;  // NOLINT(bugprone-return-const-ref-from-parameter)
}
template <class Value, std::size_t Width>
EBB_DETAIL_INLINE Value& lane(std::array<Value, Width>& lanes, int index) {
  return lanes[index];
}
template <class Value, std::size_t Width>
EBB_DETAIL_INLINE const Value& lane(const std::array<Value, Width>& lanes, int index) {
  return lanes[index];
}

/// Returns whether a number and all its derivatives are zero.
template <class T>
EBB_DETAIL_INLINE bool is_zero(const T& x) {
  if constexpr (std::is_same_v<T, double>) {  // This takes one branch, whereas x == 0 takes a second for NaN.
    std::uint64_t bits = 0;
    std::memcpy(&bits, &x, sizeof bits);
    return bits << 1 == 0;
  } else if constexpr (std::is_same_v<T, float>) {  // Under -ffast-math, x == 0 may hold for NaN.
    std::uint32_t bits = 0;
    std::memcpy(&bits, &x, sizeof bits);
    return bits << 1 == 0;
  } else if constexpr (is_constant<T>) {
    return x == 0;
  } else {
    return is_wholly_zero(x);
  }
}
template <class Value, std::size_t Width>
EBB_DETAIL_INLINE bool is_zero(const std::array<Value, Width>& lanes) {
  return std::all_of(lanes.begin(), lanes.end(), [](const Value& x) { return maths::is_zero(x); });
}

}  // namespace ebb::detail::maths

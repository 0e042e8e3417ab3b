// Defines arithmetic and the functions of <cmath> on Ebb's numbers. Each operation is a struct with a `value` and its
// partial derivatives, most of which come from detail/maths/elementals.hpp.
#pragma once

#include <ebb/detail/tape/number.hpp>

namespace ebb::detail::maths {

/// A factor that is known to be one.
struct Unit {};

/// A partial that is known to be zero.
struct Flat {};

template <int Rank>
struct Preference : Preference<Rank - 1> {};
template <>
struct Preference<0> {};

// clang-format off
template <class Op, int K, class T> EBB_DETAIL_INLINE auto pick(Preference<1>, const T& x, const T& y) -> decltype(Op::dx(x, y)) { return Op::dx(x, y); }
template <class Op, int K, class... T> EBB_DETAIL_INLINE auto pick(Preference<1>, const T&... x) -> std::enable_if_t<K == 0, decltype(Op::da(x...))> { return Op::da(x...); }
template <class Op, int K, class... T> EBB_DETAIL_INLINE auto pick(Preference<1>, const T&... x) -> std::enable_if_t<K == 1, decltype(Op::db(x...))> { return Op::db(x...); }
template <class Op, int K, class... T> EBB_DETAIL_INLINE auto pick(Preference<1>, const T&... x) -> std::enable_if_t<K == 2, decltype(Op::dc(x...))> { return Op::dc(x...); }
template <class Op, int K, class... T> Flat pick(Preference<0>, const T&...) { return {}; }
// clang-format on

/// Returns the partial derivative in the K-th operand. It takes the operands' values and then the result.
template <class Op, int K, class... T>
EBB_DETAIL_INLINE auto partial(const T&... values) {
  return maths::pick<Op, K>(Preference<1>{}, values...);
}

struct Scale;

/// Returns the product in which zero times anything, even NaN, is zero.
template <class A, class B>
EBB_DETAIL_INLINE auto scale(const A& a, const B& b) {
  if constexpr (std::is_same_v<A, Unit>) {
    return b;
  } else if constexpr (std::is_same_v<B, Unit>) {
    return a;
  } else if constexpr (is_constant<A>) {
    const A product = a * b;
    // Under -ffast-math the compiler drops any test for NaN.
    if (!__FINITE_MATH_ONLY__ && !EBB_DETAIL_RARELY(product != product)) return product;
    return maths::is_zero(a) || maths::is_zero(b) ? A{0} : product;
  } else {
    return A(A::template apply<Scale>(a, b));
  }
}

// clang-format off
struct Add {
  template <class T> EBB_DETAIL_INLINE static T value(const T& a, const T& b) { return a + b; }
  template <class T> static Unit da(const T&, const T&, const T&) { return {}; }
  template <class T> static Unit db(const T&, const T&, const T&) { return {}; }
};
struct Subtract {
  template <class T> EBB_DETAIL_INLINE static T value(const T& a, const T& b) { return a - b; }
  template <class T> static Unit da(const T&, const T&, const T&) { return {}; }
  template <class T> static T db(const T&, const T&, const T&) { return -1; }
};
struct Multiply {
  template <class T> EBB_DETAIL_INLINE static T value(const T& a, const T& b) { return a * b; }
  template <class T> static T da(const T&, const T& b, const T&) { return b; }
  template <class T> static T db(const T& a, const T&, const T&) { return a; }
};
struct Scale : Multiply {
  template <class T> static T value(const T& a, const T& b) { return maths::scale(a, b); }
};
struct Divide {
  template <class T> EBB_DETAIL_INLINE static T value(const T& a, const T& b) { return a / b; }
  template <class T> static T da(const T&, const T& b, const T&) { return 1 / b; }
  template <class T> static T db(const T&, const T& b, const T& y) { return -y * (1 / b); }
};
struct Negate {
  template <class T> EBB_DETAIL_INLINE static T value(const T& x) { return -x; }
  template <class T> static T dx(const T&, const T&) { return -1; }
};
struct Max : elementals::Fmax {
  template <class T> static T value(const T& a, const T& b) { return a < b ? b : a; }
};
struct Min : elementals::Fmin {
  template <class T> static T value(const T& a, const T& b) { return b < a ? b : a; }
};

// The next operations take an integer, which the expression holds as a floating-point constant.
template <class T> int whole(const T& n) { return static_cast<int>(maths::plain_value(n)); }
struct Ldexp {
  template <class T> static T value(const T& x, const T& n) { return ldexp(x, whole(n)); }
  template <class T> static T da(const T& x, const T& n, const T& y) { return elementals::Ldexp::dx(x, whole(n), y); }
};
struct Jn {
  template <class T> static T value(const T& n, const T& x) { return bessel_j(whole(n), x); }
  template <class T> static T db(const T& n, const T& x, const T& y) { return elementals::Jn::dx(whole(n), x, y); }
};
struct Yn {
  template <class T> static T value(const T& n, const T& x) { return bessel_y(whole(n), x); }
  template <class T> static T db(const T& n, const T& x, const T& y) { return elementals::Yn::dx(whole(n), x, y); }
};
// clang-format on

// A forwarding reference would need only one overload, but would bind no bit-field and beat a program's own overloads.
#define EBB_DETAIL_OVERLOAD(symbol, Op, Left, Right)                                                      \
  template <class A, class B, class Number = CommonNumber<A, B>, Taken<A, std::is_reference_v<Left>> = 0, \
            Taken<B, std::is_reference_v<Right>> = 0>                                                     \
  EBB_DETAIL_INLINE auto operator symbol(Left a, Right b) {                                               \
    return Number::template apply<Op>(std::forward<Left>(a), std::forward<Right>(b));                     \
  }
#define EBB_DETAIL_OPERATOR(symbol, Op)        \
  EBB_DETAIL_OVERLOAD(symbol, Op, A, B)        \
  EBB_DETAIL_OVERLOAD(symbol, Op, const A&, B) \
  EBB_DETAIL_OVERLOAD(symbol, Op, A, const B&) \
  EBB_DETAIL_OVERLOAD(symbol, Op, const A&, const B&)
EBB_DETAIL_OPERATOR(+, Add)
EBB_DETAIL_OPERATOR(-, Subtract)
EBB_DETAIL_OPERATOR(*, Multiply)
EBB_DETAIL_OPERATOR(/, Divide)
#undef EBB_DETAIL_OPERATOR
#undef EBB_DETAIL_OVERLOAD

// NOLINTBEGIN(performance-unnecessary-value-param): an operand that is an expression is moved
template <class A, class Number = CommonNumber<A>>
EBB_DETAIL_INLINE auto operator-(A x) {
  return Number::template apply<Negate>(std::move(x));
}

template <class A, class = CommonNumber<A>>
EBB_DETAIL_INLINE A operator+(A x) {
  return x;
}

// clang-format off
#define EBB_DETAIL_FUNCTIONS(X) \
  X(exp, Exp) X(exp2, Exp2) X(expm1, Expm1) X(log, Log) X(log2, Log2) X(log10, Log10) X(log1p, Log1p) X(sqrt, Sqrt) \
  X(cbrt, Cbrt) X(pow, Pow) X(hypot, Hypot) X(sin, Sin) X(cos, Cos) X(tan, Tan) X(asin, Asin) X(acos, Acos) \
  X(atan, Atan) X(atan2, Atan2) X(sinh, Sinh) X(cosh, Cosh) X(tanh, Tanh) X(asinh, Asinh) X(acosh, Acosh) \
  X(atanh, Atanh) X(erf, Erf) X(erfc, Erfc) X(lgamma, Lgamma) X(tgamma, Tgamma) X(abs, Fabs) X(fabs, Fabs) \
  X(copysign, Copysign) X(fmax, Fmax) X(fmin, Fmin) X(fdim, Fdim) X(fma, Fma) X(fmod, Fmod) X(remainder, Remainder) \
  X(nextafter, Nextafter) X(ceil, Ceil) X(floor, Floor) X(trunc, Trunc) X(round, Round) X(rint, Rint) \
  X(nearbyint, Nearbyint) X(logb, Logb)
#define EBB_DETAIL_QUESTIONS(X) \
  X(isnan) X(isinf) X(isfinite) X(isnormal) X(signbit) X(fpclassify) X(ilogb) X(lround) X(llround) X(lrint) X(llrint)
// clang-format on

// NOLINTBEGIN(readability-identifier-naming)
#define EBB_DETAIL_FUNCTION(name, Partials)                                 \
  struct Of_##name : elementals::Partials {                                 \
    template <class T, class... Rest>                                       \
    EBB_DETAIL_INLINE static T value(const T& first, const Rest&... rest) { \
      using std::name;                                                      \
      return name(first, rest...);                                          \
    }                                                                       \
  };                                                                        \
  template <class... A, class Number = CommonNumber<A...>>                  \
  EBB_DETAIL_INLINE auto name(A... x) {                                     \
    return Number::template apply<Of_##name>(std::move(x)...);              \
  }
#define EBB_DETAIL_QUESTION(name)                   \
  struct Of_##name {                                \
    template <class T>                              \
    auto operator()(T x) const {                    \
      return std::name(x);                          \
    }                                               \
  };                                                \
  template <class A, class = CommonNumber<A>>       \
  auto name(const A& x, Line line = Line::here()) { \
    return maths::decide<Of_##name>(line, x);       \
  }
EBB_DETAIL_FUNCTIONS(EBB_DETAIL_FUNCTION)
EBB_DETAIL_QUESTIONS(EBB_DETAIL_QUESTION)
#undef EBB_DETAIL_FUNCTION
#undef EBB_DETAIL_QUESTION
// NOLINTEND(readability-identifier-naming)

// clang-format off
template <class A, class B, class Number = CommonNumber<A, B>> Number max(const A& a, const B& b) { return Number::template apply<Max>(a, b); }
template <class A, class B, class Number = CommonNumber<A, B>> Number min(const A& a, const B& b) { return Number::template apply<Min>(a, b); }
template <class A, class B, class C, class = CommonNumber<A, B, C>> auto hypot(A a, B b, C c) { using std::hypot; return hypot(hypot(a, b), c); }
template <class A, class Number = CommonNumber<A>> auto ldexp(A x, int n) { return Number::template apply<Ldexp>(std::move(x), n); }
template <class A, class = CommonNumber<A>> auto scalbn(A x, int n) { return maths::ldexp(std::move(x), n); }
template <class A, class = CommonNumber<A>> auto exp10(A x) { return maths::pow(10, std::move(x)); }
template <class A, class Number = CommonNumber<A>> auto jn(int n, A x) { return Number::template apply<Jn>(n, std::move(x)); }
template <class A, class Number = CommonNumber<A>> auto yn(int n, A x) { return Number::template apply<Yn>(n, std::move(x)); }
template <class A, class = CommonNumber<A>> auto bessel_j(int n, A x) { return maths::jn(n, std::move(x)); }
template <class A, class = CommonNumber<A>> auto bessel_y(int n, A x) { return maths::yn(n, std::move(x)); }
template <class A, class = CommonNumber<A>> auto j0(A x) { return maths::jn(0, std::move(x)); }
template <class A, class = CommonNumber<A>> auto j1(A x) { return maths::jn(1, std::move(x)); }
template <class A, class = CommonNumber<A>> auto y0(A x) { return maths::yn(0, std::move(x)); }
template <class A, class = CommonNumber<A>> auto y1(A x) { return maths::yn(1, std::move(x)); }
// clang-format on
// NOLINTEND(performance-unnecessary-value-param)

struct ExponentOf {
  template <class T>
  int operator()(T x) const {
    int exponent = 0;
    std::frexp(x, &exponent);
    return exponent;
  }
};

template <class A, class = CommonNumber<A>>
auto frexp(const A& x, int* exponent, Line line = Line::here()) {
  *exponent = maths::decide<ExponentOf>(line, x);
  return maths::ldexp(x, -*exponent);
}

template <class A>
CommonNumber<A> modf(const A& x, CommonNumber<A>* whole_part) {
  const CommonNumber<A> number = x;
  *whole_part = maths::trunc(number);
  return number - *whole_part;
}

}  // namespace ebb::detail::maths

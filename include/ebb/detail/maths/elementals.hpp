// The partial derivatives of <cmath>, for every mode.
//
// Each struct is named after a C function. Its k-th member is the partial derivative in the k-th
// argument; it takes the arguments that are not pointers, then the result y. An argument with no
// member has no effect on the derivative. docs/mathematics.md lists the conventions at kinks.
#pragma once

#include <cmath>
#include <ebb/abi/standard.hpp>
#include <ebb/detail/maths/like.hpp>
#include <type_traits>

#ifdef __CUDA__
#pragma clang force_cuda_host_device begin
#endif

namespace ebb::detail {

// Calls are unqualified, so that T may be one of the tape's number types.
// NOLINTBEGIN(misc-unused-using-decls)
using std::copysign, std::cos, std::cosh, std::exp, std::fabs, std::fmin, std::hypot, std::ldexp, std::log, std::pow,
    std::round, std::scalbln, std::sin, std::sinh, std::sqrt, std::tan;
// NOLINTEND(misc-unused-using-decls)

template <class T, class = void>
struct Innermost {
  using type = T;
};
template <class T>
struct Innermost<T, std::void_t<typename T::Value>> : Innermost<typename T::Value> {};

/// The built-in type that a number type is made of.
template <class T>
using ScalarOf = typename Innermost<T>::type;

template <class T>
inline constexpr auto pi = static_cast<ScalarOf<T>>(3.14159265358979323846264338327950288L);
template <class T>
inline constexpr auto ln_2 = static_cast<ScalarOf<T>>(0.69314718055994530941723212145817657L);
template <class T>
inline constexpr auto ln_10 = static_cast<ScalarOf<T>>(2.30258509299404568401799145468436421L);
template <class T>
inline constexpr auto two_over_root_pi = static_cast<ScalarOf<T>>(1.12837916709551257389615890312154517L);

/// Turns zero into one, so that no trap fires for a result that is then discarded. It uses a sum, because compilers
/// would optimise a conditional away.
template <class T>
T nonzero(T x) {
  return x + T(x == 0);
}

/// Returns the derivative of log |gamma(x)|.
template <class T>
T digamma(T x) {
  T sum = 0;
  if (x < 0) {  // psi(x) = psi(1 - x) - pi cot(pi x)
    sum = -pi<T> / tan(pi<T> * (x - round(x)));
    x = 1 - x;
  }
  while (x < 24) {  // psi(x) = psi(x + 1) - 1 / x
    sum -= 1 / x;
    x += 1;
  }
  // psi(x) ~ log x - 1 / 2x - sum of B_2k / (2k x^2k)
  const T r = 1 / (x * x);
  const T tail = T(1) / 240 - r * (T(1) / 132 - r * (T(691) / 32760 - r / 12));
  return sum + log(x) - 1 / (2 * x) - r * (T(1) / 12 - r * (T(1) / 120 - r * (T(1) / 252 - r * tail)));
}

/// Below this slope, 1 - tanh^2 keeps fewer than two thirds of its digits, or for a float fewer than half.
template <class T>
inline constexpr auto least_tanh_slope =
    static_cast<ScalarOf<T>>(sizeof(ScalarOf<T>) > sizeof(float) ? 0x1p-20 : 0x1p-12);

/// Returns the slope of tanh far from 0, which is 4 e (1 - 2 e) for e = exp(-2 |x|). A call of exp would keep loops
/// from vectorising, so e is the 1024th power of a Pade approximant.
template <class T>
T tanh_tail(T x) {
  constexpr int farthest = 350;
  const T size = fabs(x);
  const T u = fmin(size, T(farthest)) / 512;
  const T v = u * u;
  const T even = 30240 + (v * (3360 + (v * 30)));
  const T odd = u * (15120 + (v * (420 + v)));
  const auto fourth_power = [](T base) -> T { return (base * base) * (base * base); };
  const T e = fourth_power(fourth_power(fourth_power(fourth_power(fourth_power((even - odd) / (even + odd))))));
  const T slope = 4 * e * (1 - (2 * e));
  return size < farthest ? slope : T(0);
}

inline float bessel_j(int n, float x) { return ::jnf(n, x); }
inline double bessel_j(int n, double x) { return ::jn(n, x); }
inline long double bessel_j(int n, long double x) { return ::jnl(n, x); }
inline float bessel_y(int n, float x) { return ::ynf(n, x); }
inline double bessel_y(int n, double x) { return ::yn(n, x); }
inline long double bessel_y(int n, long double x) { return ::ynl(n, x); }

// clang-format off
// NOLINTBEGIN(misc-unused-parameters): every partial has the same parameters.
namespace elementals {

struct Exp   { template <class T> static T dx(T, T y) { return y; } };
struct Exp2  { template <class T> static T dx(T, T y) { return y * ln_2<T>; } };
struct Exp10 { template <class T> static T dx(T, T y) { return y * ln_10<T>; } };
struct Expm1 { template <class T> static T dx(T x, T) { return exp(x); } };
struct Log   { template <class T> static T dx(T x, T) { return 1 / x; } };
struct Log2  { template <class T> static T dx(T x, T) { return 1 / (x * ln_2<T>); } };
struct Log10 { template <class T> static T dx(T x, T) { return 1 / (x * ln_10<T>); } };
struct Log1p { template <class T> static T dx(T x, T) { return 1 / (1 + x); } };

// 1 / y is often computed already.
struct Sqrt  { template <class T> static T dx(T, T y) { return T(0.5) * (1 / y); } };
struct Cbrt  { template <class T> static T dx(T, T y) { return 1 / (3 * y * y); } };
struct Pow {
  // The base is guarded: -ffast-math cannot detect the NaN of 0 * pow(0, -1).
  template <class T> static T da(T a, T b, T) {
    const T slope = b * pow(b == 0 && a == 0 ? T(1) : a, b - 1);
    return b == 0 && slope != 0 ? 0 : slope;
  }
  template <class T> static T db(T a, T, T y) { const T slope = y * log(nonzero(a)); return y == 0 ? 0 : slope; }
};
struct Powi  { template <class T> static T dx(T x, int n, T y) { return Pow::da(x, T(n), y); } };
struct Hypot {
  template <class T> static T da(T a, T, T y) { const T slope = a / nonzero(y); return y == 0 ? 0 : slope; }
  template <class T> static T db(T a, T b, T y) { return da(b, a, y); }
};

struct Sin   { template <class T> static T dx(T x, T) { return cos(x); } };
struct Cos   { template <class T> static T dx(T x, T) { return -sin(x); } };
struct Tan   { template <class T> static T dx(T, T y) { return 1 + y * y; } };
struct Asin  { template <class T> static T dx(T x, T) { return 1 / sqrt((1 - x) * (1 + x)); } };
struct Acos  { template <class T> static T dx(T x, T y) { return -Asin::dx(x, y); } };
struct Atan  { template <class T> static T dx(T x, T) { return 1 / (1 + x * x); } };
struct Atan2 {  // It uses hypot, because a * a + b * b overflows and underflows early.
  template <class T> static T da(T a, T b, T) { const T r = hypot(a, b), by = nonzero(r), slope = b / by / by; return r == 0 ? 0 : slope; }
  template <class T> static T db(T a, T b, T y) { return -da(b, a, y); }
};

struct Sinh  { template <class T> static T dx(T x, T) { return cosh(x); } };
struct Cosh  { template <class T> static T dx(T x, T) { return sinh(x); } };
struct Tanh {  // Where |y| is near 1, y has lost the digits of the slope.
  template <class T> static T dx(T x, T y) { const T slope = (1 - y) * (1 + y), tail = tanh_tail(x); return like<T>(slope < least_tanh_slope<T> ? tail : slope, slope); }
};
struct Asinh { template <class T> static T dx(T x, T) { return 1 / hypot(x, T(1)); } };
struct Acosh { template <class T> static T dx(T x, T) { return 1 / (sqrt(x - 1) * sqrt(x + 1)); } };
struct Atanh { template <class T> static T dx(T x, T) { return 1 / ((1 - x) * (1 + x)); } };

struct Erf    { template <class T> static T dx(T x, T) { return two_over_root_pi<T> * exp(-x * x); } };
struct Erfc   { template <class T> static T dx(T x, T y) { return -Erf::dx(x, y); } };
struct Lgamma { template <class T> static T dx(T x, T) { return digamma(x); } };
struct Tgamma { template <class T> static T dx(T x, T y) { return y * digamma(x); } };
struct J0     { template <class T> static T dx(T x, T) { return -bessel_j(1, x); } };
struct Y0     { template <class T> static T dx(T x, T) { return -bessel_y(1, x); } };
struct Jn {
  template <class T> static T dn(int, T, T) { return 0; }
  template <class T> static T dx(int n, T x, T) { return (bessel_j(n - 1, x) - bessel_j(n + 1, x)) / 2; }
};
struct Yn {
  template <class T> static T dn(int, T, T) { return 0; }
  template <class T> static T dx(int n, T x, T) { return (bessel_y(n - 1, x) - bessel_y(n + 1, x)) / 2; }
};
struct J1     { template <class T> static T dx(T x, T y) { return Jn::dx(1, x, y); } };
struct Y1     { template <class T> static T dx(T x, T y) { return Yn::dx(1, x, y); } };

struct Fabs     { template <class T> static T dx(T x, T) { return T(x > 0) - T(x < 0); } };
struct Copysign { template <class T> static T da(T a, T b, T y) { return Fabs::dx(a, y) * copysign(T(1), b); } };
struct Fmax {  // The argument that was returned gets the derivative, NaN or not. On a tie each gets half.
  template <class T> static T da(T a, T b, T y) { return T(a == y) - T(0.5) * T(a == b); }
  template <class T> static T db(T a, T b, T y) { return T(a != y) + T(0.5) * T(a == b); }
};
struct Fmin : Fmax {};
struct Fdim {
  template <class T> static T da(T a, T b, T) { return T(a > b) + T(0.5) * T(a == b); }
  template <class T> static T db(T a, T b, T y) { return -da(a, b, y); }
};
struct Fma {
  template <class T> static T da(T, T b, T, T) { return b; }
  template <class T> static T db(T a, T, T, T) { return a; }
  template <class T> static T dc(T, T, T, T) { return 1; }
};

struct Fmod {  // y = a - n b for an integer n.
  template <class T> static T da(T, T, T) { return 1; }
  template <class T> static T db(T a, T b, T y) { return -round((a - y) / b); }
};
struct Remainder : Fmod {};
struct Remquo : Fmod {};
struct Modf       { template <class T> static T dx(T, T) { return 1; } };
struct Nextafter  { template <class T> static T da(T, T, T) { return 1; } };
struct Nexttoward { template <class T> static T da(T, long double, T) { return 1; } };
struct Frexp      { template <class T> static T dx(T x, T y) { const T slope = y / nonzero(x); return x == 0 ? 1 : slope; } };
struct Ldexp      { template <class T> static T dx(T, int n, T) { return ldexp(T(1), n); } };
struct Scalbn : Ldexp {};
struct Scalbln    { template <class T> static T dx(T, long n, T) { return scalbln(T(1), n); } };

// The next three are the plugin's own operations, and not C functions.
// Carry gives a value a derivative: carry(a, x, slope) = a, with the tangent da + slope dx.
struct Carry {
  template <class T> static T da(T, T, T, T) { return 1; }
  template <class T> static T dx(T, T, T slope, T) { return slope; }
};
struct Scale {  // This is the product in which zero times anything is zero, for higher derivatives.
  template <class T> static T da(T, T b, T) { return b; }
  template <class T> static T db(T a, T, T) { return a; }
};
struct Masked : Carry {};  // Here a slope of NaN is an error.

// These functions are piecewise constant.
struct Ceil {}; struct Floor {}; struct Trunc {}; struct Round {}; struct Roundeven {}; struct Rint {};
struct Nearbyint {}; struct Lround {}; struct Llround {}; struct Lrint {}; struct Llrint {}; struct Logb {};
struct Ilogb {};

}  // namespace elementals
// NOLINTEND(misc-unused-parameters)
// clang-format on

}  // namespace ebb::detail

#ifdef __CUDA__
#pragma clang force_cuda_host_device end
#endif

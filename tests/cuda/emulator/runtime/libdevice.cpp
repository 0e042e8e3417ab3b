// libdevice's functions, on the host's libm and Boost.Math. The fast ones are as exact as the others.
#include <algorithm>
#include <bit>
#include <boost/math/special_functions/cos_pi.hpp>
#include <boost/math/special_functions/erf.hpp>
#include <boost/math/special_functions/sin_pi.hpp>
#include <cfenv>
#include <cmath>
#include <limits>
#include <numbers>

#include "../abi.hpp"

namespace {

namespace math = boost::math;
using Wide = long double;
using Int64 = long long;
using Uint64 = unsigned long long;
using math::policies::ignore_error;

/// Infinities and NaNs in place of exceptions.
constexpr math::policies::policy<math::policies::domain_error<ignore_error>,
                                 math::policies::overflow_error<ignore_error>,
                                 math::policies::rounding_error<ignore_error>>
    quiet;
constexpr Wide root_two = std::numbers::sqrt2_v<Wide>;

double sin_pi(double x) { return std::isfinite(x) ? math::sin_pi(std::fmod(x, 2), quiet) : NAN; }
double cos_pi(double x) { return std::isfinite(x) ? math::cos_pi(std::fmod(x, 2), quiet) : NAN; }
double erf_inverse(double x) { return std::isnan(x) ? x : math::erf_inv(x, quiet); }
double erfc_inverse(double x) { return std::isnan(x) ? x : math::erfc_inv(x, quiet); }

/// exp(x^2) erfc(x). Where its factors would leave the range of a long double, the asymptotic series is exact.
Wide scaled_erfc(Wide x) {
  if (x < 100) return std::exp(x * x) * std::erfc(x);
  const Wide u = 1 / (2 * x * x);
  return (1 - (u * (1 - (3 * u * (1 - (5 * u * (1 - (7 * u)))))))) * std::numbers::inv_sqrtpi_v<Wide> / x;
}

template <class... T>
Wide length(T... x) {
  return std::sqrt((... + (Wide{x} * x)));
}

/// What a pointer leads to, which may be device memory.
template <class T>
T& reach(T* address, emulator::Access access) {
  return *static_cast<T*>(emulator_access(address, sizeof(T), alignof(T), access, emulator::Space::generic, nullptr,
                                          emulator::in_libdevice));
}

template <class T>
T& out(T* address) {
  return reach(address, emulator::Access::write);
}

template <class T>
Wide length_of_array(int count, const T* x) {
  Wide sum = 0;
  for (int i = 0; i < count; ++i) sum += std::pow(Wide{reach(x + i, emulator::Access::read)}, 2);
  return std::sqrt(sum);
}

template <class Result, class Compute>
Result rounded(int mode, const Compute& compute) {
  std::fesetround(mode);
  const volatile Result result = compute();
  std::fesetround(FE_TONEAREST);
  return result;
}

/// The device's conversions clamp. A NaN gives zero, unless either type has 64 bits.
template <class Integer, class Real>
Integer to_integer(Real whole) {
  using Limits = std::numeric_limits<Integer>;
  if (std::isnan(whole))
    return sizeof(Integer) == 4 && sizeof(Real) == 4 ? 0 : Integer{1} << ((8 * sizeof(Integer)) - 1);
  return static_cast<Integer>(std::clamp<Wide>(whole, Limits::min(), Limits::max()));
}

}  // namespace

// NOLINTBEGIN(bugprone-reserved-identifier, readability-identifier-naming, performance-type-promotion-in-math-fn)
// clang-format off
#define DEFINE(Result, name, parameters, ...) extern "C" Result __nv_##name parameters { return __VA_ARGS__; }

// In each table, `T` is the precision.
#define IN_PRECISION(Real, Result, name, parameters, ...) \
  namespace in_##Real { using T = Real; DEFINE(Result, name, parameters, __VA_ARGS__) }
#define BOTH(Result, name, parameters, ...)                   \
  IN_PRECISION(double, Result, name, parameters, __VA_ARGS__) \
  IN_PRECISION(float, Result, name##f, parameters, __VA_ARGS__)
#define UNARY(name) BOTH(T, name, (T x), std::name(x))
#define BINARY(name) BOTH(T, name, (T a, T b), std::name(a, b))

UNARY(acos) UNARY(acosh) UNARY(asin) UNARY(asinh) UNARY(atan) UNARY(atanh) UNARY(cbrt) UNARY(ceil) UNARY(cos) UNARY(cosh)
UNARY(erf) UNARY(erfc) UNARY(exp) UNARY(exp2) UNARY(expm1) UNARY(fabs) UNARY(floor) UNARY(lgamma) UNARY(log) UNARY(log10)
UNARY(log1p) UNARY(log2) UNARY(logb) UNARY(nearbyint) UNARY(rint) UNARY(round) UNARY(sin) UNARY(sinh) UNARY(sqrt)
UNARY(tan) UNARY(tanh) UNARY(tgamma) UNARY(trunc)
BINARY(atan2) BINARY(copysign) BINARY(fdim) BINARY(fmax) BINARY(fmin) BINARY(fmod) BINARY(hypot) BINARY(nextafter)
BINARY(pow) BINARY(remainder)

BOTH(T, fma, (T a, T b, T c), std::fma(a, b, c))
BOTH(T, exp10, (T x), exp10(x))
BOTH(T, powi, (T x, int n), std::pow(x, n))
BOTH(T, ldexp, (T x, int n), std::ldexp(x, n))
BOTH(T, scalbn, (T x, int n), std::scalbn(x, n))
BOTH(T, frexp, (T x, int* exponent), std::frexp(x, &out(exponent)))
BOTH(T, modf, (T x, T* whole), std::modf(x, &out(whole)))
BOTH(T, remquo, (T a, T b, int* quotient), std::remquo(a, b, &out(quotient)))
BOTH(T, nan, (const char*), NAN)
BOTH(int, ilogb, (T x), std::ilogb(x))
BOTH(Int64, llrint, (T x), to_integer<Int64>(std::rint(x)))
BOTH(Int64, llround, (T x), to_integer<Int64>(std::round(x)))
BOTH(T, j0, (T x), j0(x)) BOTH(T, j1, (T x), j1(x)) BOTH(T, jn, (int n, T x), jn(n, x))
BOTH(T, y0, (T x), y0(x)) BOTH(T, y1, (T x), y1(x)) BOTH(T, yn, (int n, T x), yn(n, x))
BOTH(T, cyl_bessel_i0, (T x), std::cyl_bessel_i(0, std::fabs(x)))
BOTH(T, cyl_bessel_i1, (T x), std::copysign(std::cyl_bessel_i(1, std::fabs(x)), x))

BOTH(T, rsqrt, (T x), 1 / std::sqrt(Wide{x}))
BOTH(T, rcbrt, (T x), 1 / std::cbrt(Wide{x}))
BOTH(T, sinpi, (T x), sin_pi(x))
BOTH(T, cospi, (T x), cos_pi(x))
BOTH(void, sincos, (T x, T* sine, T* cosine), void((out(sine) = std::sin(x), out(cosine) = std::cos(x))))
BOTH(void, sincospi, (T x, T* sine, T* cosine), void((out(sine) = sin_pi(x), out(cosine) = cos_pi(x))))
BOTH(T, erfinv, (T x), erf_inverse(x))
BOTH(T, erfcinv, (T x), erfc_inverse(x))
BOTH(T, erfcx, (T x), scaled_erfc(x))
BOTH(T, normcdf, (T x), std::erfc(-x / root_two) / 2)
BOTH(T, normcdfinv, (T x), -root_two * erfc_inverse(2 * x))
BOTH(T, rhypot, (T a, T b), 1 / length(a, b))
BOTH(T, norm3d, (T a, T b, T c), length(a, b, c))
BOTH(T, rnorm3d, (T a, T b, T c), 1 / length(a, b, c))
BOTH(T, norm4d, (T a, T b, T c, T d), length(a, b, c, d))
BOTH(T, rnorm4d, (T a, T b, T c, T d), 1 / length(a, b, c, d))
BOTH(T, norm, (int count, const T* x), length_of_array(count, x))
BOTH(T, rnorm, (int count, const T* x), 1 / length_of_array(count, x))
DEFINE(float, saturatef, (float x), std::fmin(std::fmax(x, 0.F), 1.F))
DEFINE(float, frsqrt_rn, (float x), in_float::__nv_rsqrtf(x))

#define FAST(name) DEFINE(float, fast_##name, (float x), in_float::__nv_##name(x))
FAST(cosf) FAST(exp10f) FAST(expf) FAST(log10f) FAST(log2f) FAST(logf) FAST(sinf) FAST(tanf)
DEFINE(float, fast_fdividef, (float a, float b), a / b)
DEFINE(float, fast_powf, (float a, float b), std::exp2(b * std::log2(double{a})))
DEFINE(void, fast_sincosf, (float x, float* sine, float* cosine), in_float::__nv_sincosf(x, sine, cosine))

#define CLASSIFY(test, for_double, for_float) \
  DEFINE(int, for_double, (double x), std::test(x)) DEFINE(int, for_float, (float x), std::test(x))
CLASSIFY(isfinite, isfinited, finitef) CLASSIFY(isinf, isinfd, isinff)
CLASSIFY(isnan, isnand, isnanf) CLASSIFY(signbit, signbitd, signbitf)

#define ROUNDED(Result, name, parameters, ...)                                                       \
  DEFINE(Result, name##_rn, parameters, __VA_ARGS__)                                                 \
  DEFINE(Result, name##_rz, parameters, rounded<Result>(FE_TOWARDZERO, [&] { return __VA_ARGS__; })) \
  DEFINE(Result, name##_ru, parameters, rounded<Result>(FE_UPWARD, [&] { return __VA_ARGS__; }))     \
  DEFINE(Result, name##_rd, parameters, rounded<Result>(FE_DOWNWARD, [&] { return __VA_ARGS__; }))
#define ARITHMETIC(T, letter)                                                                 \
  ROUNDED(T, letter##add, (T a, T b), a + b) ROUNDED(T, letter##sub, (T a, T b), a - b)       \
  ROUNDED(T, letter##mul, (T a, T b), a * b) ROUNDED(T, letter##div, (T a, T b), a / b)       \
  ROUNDED(T, letter##rcp, (T x), 1 / x) ROUNDED(T, letter##sqrt, (T x), std::sqrt(x))
ARITHMETIC(float, f) ARITHMETIC(double, d)
ROUNDED(double, fma, (double a, double b, double c), std::fma(a, b, c))
ROUNDED(float, fmaf, (float a, float b, float c), std::fma(a, b, c))
ROUNDED(float, fmaf_ieee, (float a, float b, float c), std::fma(a, b, c))
ROUNDED(float, double2float, (double x), static_cast<float>(x))

#define CONVERSIONS(T, Integer, word)                                     \
  ROUNDED(Integer, T##2##word, (T x), to_integer<Integer>(std::rint(x)))  \
  ROUNDED(T, word##2##T, (Integer n), static_cast<T>(static_cast<Wide>(n)))
#define ALL_CONVERSIONS(T) \
  CONVERSIONS(T, int, int) CONVERSIONS(T, unsigned, uint) CONVERSIONS(T, Int64, ll) CONVERSIONS(T, Uint64, ull)
ALL_CONVERSIONS(float) ALL_CONVERSIONS(double)

#define REINTERPRET(T, Integer, word)                                \
  DEFINE(Integer, T##_as_##word, (T x), std::bit_cast<Integer>(x))   \
  DEFINE(T, word##_as_##T, (Integer n), std::bit_cast<T>(n))
REINTERPRET(float, int, int) REINTERPRET(float, unsigned, uint) REINTERPRET(double, Int64, longlong)
DEFINE(int, double2hiint, (double x), std::bit_cast<Uint64>(x) >> 32)
DEFINE(int, double2loint, (double x), std::bit_cast<Uint64>(x))
DEFINE(double, hiloint2double, (unsigned high, unsigned low), std::bit_cast<double>(Uint64{high} << 32 | low))

#define EXTREMES(T, prefix) \
  DEFINE(T, prefix##min, (T a, T b), std::min(a, b)) DEFINE(T, prefix##max, (T a, T b), std::max(a, b))
EXTREMES(int, ) EXTREMES(unsigned, u) EXTREMES(Int64, ll) EXTREMES(Uint64, ull)
#define BITS(T, suffix)                                                          \
  DEFINE(int, clz##suffix, (T n), std::countl_zero(n))                           \
  DEFINE(int, ffs##suffix, (T n), n == 0 ? 0 : std::countr_zero(n) + 1)          \
  DEFINE(int, popc##suffix, (T n), std::popcount(n))                             \
  DEFINE(T, brev##suffix, (T n), __builtin_bitreverse64(n) >> (64 - (8 * sizeof n)))
BITS(unsigned, ) BITS(Uint64, ll)
#define INTEGERS(T, Twice, FourTimes, prefix)                                             \
  DEFINE(T, prefix##hadd, (T a, T b), (Twice{a} + b) >> 1)                                \
  DEFINE(T, prefix##rhadd, (T a, T b), (Twice{a} + b + 1) >> 1)                           \
  DEFINE(T, prefix##sad, (T a, T b, unsigned c), std::abs(Int64{a} - b) + c)              \
  DEFINE(T, prefix##mul24, (T a, T b), Twice{a << 8 >> 8} * (b << 8 >> 8))                \
  DEFINE(T, prefix##mulhi, (T a, T b), Twice{a} * b >> 32)                                \
  DEFINE(Twice, prefix##mul64hi, (Twice a, Twice b), FourTimes{a} * b >> 64)
INTEGERS(int, Int64, __int128_t, ) INTEGERS(unsigned, Uint64, __uint128_t, u)
DEFINE(int, abs, (int n), std::abs(n))
DEFINE(Int64, llabs, (Int64 n), std::abs(n))
    // clang-format on
    // NOLINTEND(bugprone-reserved-identifier, readability-identifier-naming, performance-type-promotion-in-math-fn)

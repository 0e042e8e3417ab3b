// Stand-ins for the special functions of libstdc++ and Boost.Math, whose code has special cases at integers, at zero
// and at the ends of their domains. docs/mathematics.md lists them.
#pragma once

#include <cmath>
#include <ebb/detail/maths/elementals.hpp>
#include <ebb/detail/stand_ins/adaptor.hpp>
#include <limits>

namespace ebb::detail {

/// Selects the overload that takes a policy last, which all of Boost's other overloads end up calling.
template <class Policy>
using IfPolicy = typename Policy::domain_error_type*;

/// A stand-in that returns the library's value with the derivatives of `Self::formula`, which takes the same arguments.
template <class Self>
struct ByFormula {  // NOLINT(bugprone-crtp-constructor-accessibility): nothing makes one
  template <class Original, class... Arguments, class T = RealResult<Original>, class Complete = Self,
            class = decltype(Complete::template formula<T>(std::declval<Arguments>()...))>
  static T call(Original original, const Arguments&... arguments) {
    return like<T>(original(passive(arguments)...), Self::template formula<T>(arguments...));
  }
};

/// A stand-in for a function with no simple formula. Near a special point, its derivatives are extrapolated from those
/// of the library's own code at four ordinary points close by:
///
///   f(x) = 4 f(x + h) - 6 f(x + 2 h) + 4 f(x + 3 h) - f(x + 4 h) + O(h^4)
///
/// The first `Shapes` arguments are special near each multiple of a half, and the others at 0 and 1.
template <std::size_t Shapes>
struct ByExtrapolation {
  template <class Original, class... Arguments, class T = RealResult<Original>>
  static T call(Original original, const Arguments&... arguments) {
    return extrapolate<T>(original, std::index_sequence_for<Arguments...>(), arguments...);
  }

 private:
  template <class T, class Argument>
  static bool is_special(std::size_t index, [[maybe_unused]] const Argument& x, T step) {
    if constexpr (std::is_floating_point_v<Argument>) {
      const T at = constant(x);
      return derivative_order(x) > 0 &&
             (index < Shapes ? std::fabs((2 * at) - std::round(2 * at)) < step : at == 0 || at == 1);
    }
    return false;
  }

  /// Moves an argument off its special point. Each moves at its own pace, and into [0, 1] if it is at an end.
  template <class T, class Argument>
  static decltype(auto) moved(std::size_t index, const Argument& x, [[maybe_unused]] T distance) {
    if constexpr (std::is_floating_point_v<Argument>) {
      const T pace = (constant(x) < T(0.75) ? 1 : -1) / (1 + (T(0.382) * T(index)));
      return static_cast<Argument>(x + (pace * distance));
    } else {
      return x;
    }
  }

  template <class T, class Argument>
  static T number([[maybe_unused]] const Argument& x) {
    if constexpr (std::is_floating_point_v<Argument>) return x;
    return 0;
  }

  template <class T, class Original, std::size_t... Index, class... Arguments>
  static T extrapolate(Original original, std::index_sequence<Index...>, const Arguments&... arguments) {
    const T unit = 2 * std::sqrt(std::sqrt(std::numeric_limits<T>::epsilon()));
    const bool special[] = {is_special<T>(Index, arguments, unit)...};
    constexpr T weights[] = {0, 4, -6, 4, -1};
    const bool is_any_special = (special[Index] || ...);
    const T own = is_any_special ? plainly<T>(original, passive(arguments)...) : T(0);
    const bool extrapolates = is_any_special && std::isfinite(own);
    // One call site serves all the points, so that the library's code is differentiated only once. The step zero stands
    // for the point itself.
    T sum = 0;
    T size = 0;
    T step = extrapolates ? 4 * unit : 0;
    for (int point = 1;;) {
      const T value = original(moved<T>(Index, arguments, special[Index] ? T(point) * step : T(0))...);
      // If no step served, the function behaves like a fractional power here. At an end of its range the library's own
      // branch is right.
      if (step == 0)
        return checked(value, extrapolates && own != 0 && own != 1, (number<T>(arguments) + ...),
                       "this special function is not smooth at these arguments; move them away from this point, or "
                       "wrap in ebb::constant those that need no derivative");
      sum += weights[point] * value;
      size = std::fmax(size, std::fabs(constant(value)));
      if (++point < 5) continue;
      if (std::fabs(sum - own) <= 64 * unit * unit * unit * size) return like(own, sum);
      point = 1;
      sum = 0;
      size = 0;
      step = step / 8 > unit / 100 ? step / 8 : 0;
    }
  }

  /// The library's special cases may have no second derivative, so its value at such a point is not differentiated.
  template <class T, class Original, class... Arguments>
  EBB_CONSTANT static T plainly(Original original, Arguments... arguments) {
    return original(arguments...);
  }
};

/// Sums `terms` terms of a series whose first term is 1, and whose term k is `ratio(k)` times term k - 1.
template <class T, class Ratio>
T series(int terms, const Ratio& ratio) {
  T sum = 1;
  for (int k = terms - 1; k > 0; --k) sum = 1 + (ratio(T(k)) * sum);
  return sum;
}

/// The series of the Bessel function J for the sign -1, and of I for 1:
///
///   (x / 2)^v / v! times the sum of (sign x^2 / 4)^k v! / (k! (v + k)!)
template <int Sign>
struct ByBesselSeries {
  template <class Original, class Order, class X, class... Policy, class T = RealResult<Original>>
  static T call(Original original, const Order& order, const X& x, const Policy&... policy) {
    const T v = order;
    const T half = T(x) / 2;
    if (!(std::fabs(half) < 1 && v >= 0 && v < 25)) return ByExtrapolation<1>::call(original, order, x, policy...);
    const T sum = series<T>(16, [&](T k) { return Sign * half * half / (k * (v + k)); });
    return like<T>(original(passive(order), passive(x), policy...), std::pow(half, v) / std::tgamma(v + 1) * sum);
  }
};

/// Returns the Legendre function P(l, m) from P(m, m) = first, by the recurrence
///
///   (j - m) P(j) = (2 j - 1) x P(j - 1) - (j + m - 1) P(j - 2)
template <class T>
T legendre_from(T first, unsigned l, unsigned m, T x) {
  T before = 0;
  for (unsigned j = m + 1; j <= l; ++j)
    before = std::exchange(first, ((T((2 * j) - 1) * x * first) - (T(j + m - 1) * before)) / T(j - m));
  return m > l ? 0 : first;
}

/// Restricts a stand-in to Boost's overloads that take a policy, since other functions share the same name.
template <class Base>
struct WithPolicy {
  template <class Original, class A, class Policy, IfPolicy<Policy> = nullptr>
  static auto call(Original original, const A& a, const Policy& policy) -> decltype(Base::call(original, a, policy)) {
    return Base::call(original, a, policy);
  }
  template <class Original, class A, class B, class Policy, IfPolicy<Policy> = nullptr,
            std::enable_if_t<std::is_arithmetic_v<B>, int> = 0>
  static auto call(Original original, const A& a, const B& b, const Policy& policy)
      -> decltype(Base::call(original, a, b, policy)) {
    return Base::call(original, a, b, policy);
  }
  template <class Original, class A, class B, class C, class Policy, IfPolicy<Policy> = nullptr,
            std::enable_if_t<std::is_arithmetic_v<C>, int> = 0>
  static auto call(Original original, const A& a, const B& b, const C& c, const Policy& policy)
      -> decltype(Base::call(original, a, b, c, policy)) {
    return Base::call(original, a, b, c, policy);
  }
};

/// Differentiates the inverse of erf for the sign 1, and of erfc for -1, by Newton's method.
template <int Sign>
struct ByInverseErf {
  template <class Original, class Z, class Policy, IfPolicy<Policy> = nullptr, class T = RealResult<Original>>
  static T call(Original original, const Z& z, const Policy& policy) {
    T y = constant(original(passive(z), policy));
    const T slope = Sign * two_over_root_pi<T> * std::exp(-y * y);
    for (int order = derivative_order(T(z)); order > 0; --order)
      y = like(y, y - (((Sign > 0 ? std::erf(y) : std::erfc(y)) - z) / slope));
    return y;
  }
};

namespace stand_ins {

struct Lerp : ByFormula<Lerp> {
  static constexpr const char* names = "std::lerp";
  template <class T>
  static T formula(T a, T b, T t) {
    return a + (t * (b - a));
  }
};

/// The library takes absolute values, which lose the curvature in a coordinate that is zero.
struct Hypot {
  static constexpr const char* names = "std::__hypot3";
  template <class Original, class T, IfReal<T> = 0>
  static T call(Original original, T x, T y, T z) {
    const T size = original(constant(x), constant(y), constant(z));
    const T scale = nonzero(size);
    return like(size,
                size * std::sqrt((x / scale * (x / scale)) + (y / scale * (y / scale)) + (z / scale * (z / scale))));
  }
};

struct ComplexPower {
  static constexpr const char* names = "std::pow";
  template <class Original, class Complex, class T,
            std::enable_if_t<std::is_same_v<decltype(std::declval<const Complex&>().imag()), T>, int> = 0,
            IfReal<T> = 0>
  static Complex call(Original original, const Complex& z, const T& y) {
    const Complex value = original(Complex(constant(z.real()), constant(z.imag())), constant(y));
    const Complex formula = pow(z, Complex(y));
    return {like(value.real(), formula.real()), like(value.imag(), formula.imag())};
  }
};

struct Legendre : ByFormula<Legendre> {
  static constexpr const char* names = "std::__detail::__poly_legendre_p std::__detail::__assoc_legendre_p";
  template <class T>
  static T formula(unsigned l, T x) {
    return legendre_from<T>(1, l, 0, x);
  }
  template <class T>
  static T formula(unsigned l, unsigned m, T x, T phase = 1) {
    const T square = (1 - x) * (1 + x);
    T first = m % 2 == 0 ? 1 : std::sqrt(square);
    for (unsigned j = 1; j <= m && m <= l; ++j) first *= phase * T((2 * j) - 1) * (j % 2 == 0 ? square : 1);
    return legendre_from(first, l, m, x);
  }
};

/// The recurrence is that of `legendre_from`, with each term normalised so that none overflows.
struct SphericalLegendre : ByFormula<SphericalLegendre> {
  static constexpr const char* names = "std::__detail::__sph_legendre";
  template <class T>
  static T formula(unsigned l, unsigned m, T angle) {
    if (m > l) return 0;
    const T sine = std::sin(angle) * (constant(std::sin(angle)) < 0 ? -1 : 1);
    T y = 1 / std::sqrt(4 * pi<T>);
    for (unsigned j = 1; j <= m; ++j) y *= -sine * std::sqrt(T((2 * j) + 1) / T(2 * j));
    const auto gain = [m](T j) { return std::sqrt(((4 * j * j) - 1) / ((j - T(m)) * (j + T(m)))); };
    T before = 0;
    for (unsigned j = m + 1; j <= l; ++j)
      before = std::exchange(y, gain(T(j)) * ((std::cos(angle) * y) - (j > m + 1 ? before / gain(T(j - 1)) : 0)));
    return y;
  }
};

/// j L(j) = (2 j - 1 + a - x) L(j - 1) - (j - 1 + a) L(j - 2)
struct Laguerre : ByFormula<Laguerre> {
  static constexpr const char* names = "std::__detail::__poly_laguerre";
  template <class T>
  static T formula(unsigned n, T a, T x) {
    T before = 0;
    T y = 1;
    for (unsigned j = 1; j <= n; ++j)
      before = std::exchange(y, (((T((2 * j) - 1) + a - x) * y) - ((T(j - 1) + a) * before)) / T(j));
    return y;
  }
};

struct BesselJ : ByBesselSeries<-1> {
  static constexpr const char* names = "std::__detail::__cyl_bessel_j";
};
struct BesselI : ByBesselSeries<1> {
  static constexpr const char* names = "std::__detail::__cyl_bessel_i";
};
struct BoostBesselJ : WithPolicy<BesselJ> {
  static constexpr const char* names = "boost::math::cyl_bessel_j";
};
struct BoostBesselI : WithPolicy<BesselI> {
  static constexpr const char* names = "boost::math::cyl_bessel_i";
};

/// Near zero it uses x^n / (2 n + 1)!! times the sum of (-x^2 / 2)^k / (k! (2 n + 3) ... (2 n + 2 k + 1)).
struct SphericalBessel {
  static constexpr const char* names = "std::__detail::__sph_bessel";
  template <class Original, class X, class... Policy, class T = RealResult<Original>>
  static T call(Original original, unsigned n, const X& x, const Policy&... policy) {
    if (!(std::fabs(T(x)) < 2)) return original(n, x, policy...);
    T y = series<T>(16, [&](T k) { return -T(x) * T(x) / (2 * k * ((2 * (T(n) + k)) + 1)); });
    for (unsigned j = 1; j <= n; ++j) y *= T(x) / T((2 * j) + 1);
    return like<T>(original(n, passive(x), policy...), y);
  }
};
struct BoostSphericalBessel : WithPolicy<SphericalBessel> {
  static constexpr const char* names = "boost::math::sph_bessel";
};

struct WithOneShape : ByExtrapolation<1> {
  static constexpr const char* names =
      "std::__detail::__cyl_bessel_k std::__detail::__cyl_neumann_n std::__detail::__riemann_zeta";
};

struct BoostWithNoShape : WithPolicy<ByExtrapolation<0>> {
  static constexpr const char* names =
      "boost::math::ellint_1 boost::math::ellint_2 boost::math::owens_t boost::math::powm1";
};
struct BoostWithOneShape : WithPolicy<ByExtrapolation<1>> {
  static constexpr const char* names =
      "boost::math::gamma_p boost::math::gamma_q boost::math::tgamma_lower boost::math::gamma_p_derivative "
      "boost::math::gamma_p_inv boost::math::gamma_q_inv boost::math::cyl_bessel_k boost::math::cyl_neumann "
      "boost::math::zeta";
};
struct BoostWithTwoShapes : WithPolicy<ByExtrapolation<2>> {
  static constexpr const char* names =
      "boost::math::ibeta boost::math::ibetac boost::math::beta boost::math::betac boost::math::ibeta_derivative "
      "boost::math::ibeta_inv boost::math::ibetac_inv boost::math::tgamma_ratio boost::math::tgamma_delta_ratio";
};

#define EBB_DETAIL_BOOST_FORMULA(Name, function, expression)        \
  struct Name : ByFormula<Name> {                                   \
    static constexpr const char* names = "boost::math::" #function; \
    template <class T, class Policy, IfPolicy<Policy> = nullptr>    \
    static T formula(T x, const Policy& /*policy*/) {               \
      return expression;                                            \
    }                                                               \
  }
EBB_DETAIL_BOOST_FORMULA(BoostErf, erf, std::erf(x));
EBB_DETAIL_BOOST_FORMULA(BoostErfc, erfc, std::erfc(x));
EBB_DETAIL_BOOST_FORMULA(BoostGamma, tgamma, std::tgamma(x));
EBB_DETAIL_BOOST_FORMULA(BoostGammaLessOne, tgamma1pm1, std::tgamma(1 + x));
EBB_DETAIL_BOOST_FORMULA(BoostSinPi, sin_pi, std::sin(pi<T>* std::remainder(x, T(2))));
EBB_DETAIL_BOOST_FORMULA(BoostCosPi, cos_pi, std::cos(pi<T>* std::remainder(x, T(2))));
#undef EBB_DETAIL_BOOST_FORMULA

struct BoostUpperGamma {
  static constexpr const char* names = "boost::math::tgamma";
  template <class Original, class A, class X, class Policy, IfPolicy<Policy> = nullptr, class T = RealResult<Original>>
  static T call(Original original, const A& a, const X& x, const Policy& policy) {
    return ByExtrapolation<1>::call(original, a, x, policy);
  }
};

struct BoostLogGamma : ByFormula<BoostLogGamma> {
  static constexpr const char* names = "boost::math::lgamma";
  template <class T, class Policy, IfPolicy<Policy> = nullptr>
  static T formula(T x, int* /*sign*/, const Policy& /*policy*/) {
    return std::lgamma(x);
  }
};

struct BoostInverseErf : ByInverseErf<1> {
  static constexpr const char* names = "boost::math::erf_inv";
};
struct BoostInverseErfc : ByInverseErf<-1> {
  static constexpr const char* names = "boost::math::erfc_inv";
};

/// Boost computes Student's distribution function from the square of x, with a special case at 0. Simpson's rule over
/// the density gives the derivatives there.
struct BoostStudent {
  static constexpr const char* names = "boost::math::cdf";
  template <class Original, class Distribution, class T, IfReal<T> = 0,
            class = decltype(std::declval<Distribution>().degrees_of_freedom())>
  static T call(Original original, const Distribution& distribution, const T& x) {
    const T value = original(distribution, x);
    if (constant(x) != 0 || !(range(distribution).first < 0)) return value;
    const T sum = pdf(distribution, T(0)) + (4 * pdf(distribution, x / 2)) + pdf(distribution, x);
    return like(value, original(distribution, T(0)) + (x * sum / 6));
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail

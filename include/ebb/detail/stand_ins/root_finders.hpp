// Stand-ins for Boost's root finders. The derivative is that of the root, and not of the steps that found it.
#pragma once

#include <ebb/detail/maths/scalar_root.hpp>
#include <ebb/detail/stand_ins/adaptor.hpp>
#include <tuple>

namespace ebb::detail {

template <class Function, class T>
using IfSolvable = std::enable_if_t<std::is_floating_point_v<T> && std::is_copy_constructible_v<Function>, int>;

namespace stand_ins {

/// These root finders return an interval around the root. Both ends get the root's derivatives.
struct BoostBracketing {
  static constexpr const char* names = "boost::math::tools::bisect boost::math::tools::toms748_solve";

  template <class Original, class Function, class T, class Tolerance, class Count, class Policy,
            IfSolvable<Function, T> = 0, class = typename Policy::domain_error_type>
  static std::pair<T, T> call(Original original, Function f, const T& low, const T& high, Tolerance tolerance,
                              Count& steps, const Policy& policy) {
    return around_root(f, original(f, constant(low), constant(high), tolerance, steps, policy));
  }

  template <class Original, class Function, class T, class Tolerance, class Count, class Policy,
            IfSolvable<Function, T> = 0, class = typename Policy::domain_error_type>
  static std::pair<T, T> call(Original original, Function f, const T& low, const T& high, const T& at_low,
                              const T& at_high, Tolerance tolerance, Count& steps, const Policy& policy) {
    return around_root(
        f, original(f, constant(low), constant(high), constant(at_low), constant(at_high), tolerance, steps, policy));
  }

 private:
  template <class Function, class T>
  static std::pair<T, T> around_root(Function& f, std::pair<T, T> ends) {
    const T found = scalar_root([&f](T x) -> T { return f(x); }, (ends.first + ends.second) / 2);
    return {like(ends.first, found), like(ends.second, found)};
  }
};

/// These root finders take a function that returns its value first, and then its derivatives.
struct BoostNewton {
  static constexpr const char* names =
      "boost::math::tools::newton_raphson_iterate boost::math::tools::halley_iterate "
      "boost::math::tools::schroder_iterate";

  template <class Original, class Function, class T, class Count, IfSolvable<Function, T> = 0>
  static T call(Original original, Function f, T guess, T low, T high, int digits, Count& steps) {
    return scalar_root(
        [&f](T x) -> T {
          using std::get;
          return get<0>(f(x));
        },
        original(f, constant(guess), constant(low), constant(high), digits, steps));
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail

// Only an ordinary function that returns numbers or objects can have a rule. For any other target of a custom
// derivative, the plugin sends each call to a wrapper's `call`, and gives the rule to the wrapper's `ruled`.
#pragma once

#include <ebb/detail/requests/thunk.hpp>
#include <functional>
#include <tuple>

namespace ebb::detail {

/// Wraps a function that is built into the compiler.
template <auto Function, class R, class... Parameters>
struct CladBuiltInWrapper {
  static R ruled(Parameters... arguments) { return Function(arguments...); }
  static R call(Parameters... arguments) { return ruled(arguments...); }
};

template <class T, class... Parameters>
struct CladConstructorWrapper {
  static T ruled(Parameters... arguments) { return T(std::forward<Parameters>(arguments)...); }
  static T call(Parameters... arguments) { return ruled(std::forward<Parameters>(arguments)...); }
};

/// Wraps a function that returns an address and changes nothing. Ebb follows the address through the function's body.
template <auto Function, class R, class... Parameters>
struct CladAccessorWrapper {
  static void ruled(Parameters... /*arguments*/) {}
  static R call(Parameters... arguments) {
    ruled(pass<Parameters>(std::addressof(arguments))...);
    return std::invoke(Function, std::forward<Parameters>(arguments)...);
  }
};

/// Wraps a function that always returns its argument at the position `Returned`, as `operator+=` does.
template <auto Function, std::size_t Returned, class R, class... Parameters>
struct CladModifierWrapper {
  static void ruled(Parameters... arguments) { std::invoke(Function, std::forward<Parameters>(arguments)...); }
  static R call(Parameters... arguments) {
    ruled(std::forward<Parameters>(arguments)...);
    return std::get<Returned>(std::tie(arguments...));
  }
};

}  // namespace ebb::detail

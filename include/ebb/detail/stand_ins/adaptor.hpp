// A stand-in is ordinary C++ that Ebb differentiates in the place of a library's function. It gives the library's
// value, with the derivatives of the mathematical function. So one stand-in serves every mode and every order.
//
// Each struct in the namespace `stand_ins` has these members:
//
//   names                        The functions that it stands for, without template arguments, separated by spaces.
//                                A name with no namespace stands for a C function.
//   call(original, arguments...) The body. A member function's object comes first. An overload or an instance that
//                                `call` does not accept keeps its own body.
//   related                      If present, the name of a type of the library, which becomes `Original::Related`.
//   callers                      If it is "users", the library's own calls keep going to the original. If it is
//                                "library", the user's do, and so do those of the library's functions named `is_...`.
//
// The library need not be included, so `call` reaches it only through its template parameters.
//
// In a CUDA file, a stand-in that launches kernels belongs in `launching_stand_ins` (src/frontend/launches.hpp), and
// one for a device function in `device_stand_ins` (detail/kokkos/device_functions.hpp).
#pragma once

#include <array>
#include <ebb/detail/maths/formulas.hpp>
#include <ebb/detail/objects/shapes.hpp>

namespace ebb::detail {

/// `Options` are the integer arguments of the class template of which the function is a member.
template <class Type, long... Options>
struct StandInContext {
  using Related = Type;
  static constexpr std::array<long, sizeof...(Options)> options{Options...};
};

/// Adapts a stand-in to one library function. The plugin instantiates it for each function that has one of the
/// stand-in's `names`, and `Serial` tells those functions apart.
template <class Rule, std::size_t Serial, class Context, class R, class... Parameters>
struct StandInAdaptor {
  /// The plugin redirects each call of this function to the library's function.
  static R original(Parameters... /*arguments*/) { __builtin_trap(); }

  struct Original : Context {
    using Result = R;
    R operator()(Parameters... arguments) const { return original(std::forward<Parameters>(arguments)...); }
  };

  template <class SameRule>
  using Returned = decltype(SameRule::call(Original(), std::declval<Parameters>()...));

  /// The plugin reads this value to learn whether the stand-in accepts the function's parameters.
  enum Fit : std::uint8_t { fits = has<Returned, Rule> };

  static R call(Parameters... arguments) { return Rule::call(Original(), std::forward<Parameters>(arguments)...); }
};

template <class T>
using IfReal = std::enable_if_t<std::is_floating_point_v<T>, int>;

/// The result type of a library's function, if that is a real number.
template <class Original>
using RealResult = std::enable_if_t<std::is_floating_point_v<typename Original::Result>, typename Original::Result>;

/// Returns a floating-point number without its derivative, and anything else unchanged.
template <class T>
decltype(auto) passive(const T& argument) {
  if constexpr (std::is_floating_point_v<T>) {
    return constant(argument);
  } else {
    return argument;
  }
}

}  // namespace ebb::detail

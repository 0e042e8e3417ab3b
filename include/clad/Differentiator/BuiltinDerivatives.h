// The types and namespaces for Clad's custom derivatives, and the macros that mark things as having no derivative.
#pragma once

#include <cmath>
#include <ebb/detail/clad/rules.hpp>

/// Put this on a function, a variable, a parameter, a field or a class to say that it has no derivative.
#define CLAD_NONDIFFERENTIABLE __attribute__((annotate("non_differentiable")))

/// Says that a class has no derivative, where its declaration cannot be changed. Use it at global scope.
#define CLAD_NONDIFFERENTIABLE_TYPE(...) \
  template <>                            \
  class CLAD_NONDIFFERENTIABLE clad::Tag<__VA_ARGS__> {}

namespace clad {

template <class T, class U>
struct ValueAndPushforward {
  T value;
  U pushforward;
};

template <class T, class U>
struct ValueAndAdjoint {
  T value;
  U adjoint;
};

template <class T>
class Tag {};

/// Holds `f_pushforward`, `f_pullback` and `f_reverse_forw`, in namespaces named like those of `f`.
namespace custom_derivatives {

/// Holds the custom derivatives of member functions, whatever their class.
namespace class_functions {}

}  // namespace custom_derivatives
}  // namespace clad

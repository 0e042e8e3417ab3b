// What custom derivatives are written with, and the marks for things that have no derivative.
#pragma once

#include <cmath>
#include <ebb/detail/clad/rules.hpp>

/// On a function, a variable, a parameter, a field or a class.
#define CLAD_NONDIFFERENTIABLE __attribute__((annotate("non_differentiable")))

/// At global scope, for a class whose declaration cannot be changed.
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

/// Holds those of member functions, whatever their class.
namespace class_functions {}

}  // namespace custom_derivatives
}  // namespace clad

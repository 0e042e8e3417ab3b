// The macros that programs which were written for Clad put on their own declarations.
#pragma once

#include <ebb/abi/plugin.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
#define CUDA_HOST_DEVICE EBB_DETAIL_ANYWHERE

/// Says that a `_reverse_forw` does nothing but call its function. Ebb finds that out by itself.
#define elidable_reverse_forw
// NOLINTEND(readability-identifier-naming)

/// Put this on a function, a variable, a parameter, a field or a class to say that it has no derivative.
#define CLAD_NONDIFFERENTIABLE __attribute__((annotate("non_differentiable")))

/// Says that a class has no derivative, where its declaration cannot be changed. Use it at global scope.
#define CLAD_NONDIFFERENTIABLE_TYPE(...) \
  template <>                            \
  class CLAD_NONDIFFERENTIABLE clad::Tag<__VA_ARGS__> {}

// The operations with which Ebb's own headers specify a derivative. The plugin knows them by name.
#pragma once

#include <ebb/constant.hpp>
#include <ebb/detail/maths/like.hpp>

namespace ebb::detail {

/// Returns `value`, which is a number or a pointer. Where `fails` is true and `witness` is active, the derivative
/// reports `problem` as an error, unless the number reaches no output.
template <class T, class Witness>
T checked(T value, bool /*fails*/, Witness /*witness*/, const char* /*problem*/) noexcept {
  return value;
}

/// Returns how many times the surrounding code is being differentiated with respect to `witness`. The result is 0 in a
/// plain call, and where that number is not active. The witness for an array must depend on all its entries. That many
/// steps of Newton's method make all the derivatives of a root exact.
template <class T>
EBB_CONSTANT [[gnu::const]] int derivative_order(T /*witness*/) noexcept {
  return 0;
}

/// Calls `f`, for which each active number that it reads has no derivative, and is larger by about `amount` of itself.
/// A zero becomes about `amount`. This shows how `f` responds to inputs that are hidden in it.
template <class Function, class... Arguments>
void call_displaced([[maybe_unused]] double amount, Function& f, Arguments&... arguments) {
  f(arguments...);
}

/// Calls a numerical library where no derivative passes through it. The library must not keep or store any pointer, and
/// the caller is responsible for the derivatives of the numbers that it overwrites.
template <class Library, class... Arguments>
EBB_CONSTANT auto call_passively(Arguments... arguments) {
  return Library()(arguments...);
}

}  // namespace ebb::detail

// Defines `like`. It is apart from formulas.hpp because the table of partial derivatives needs it, and so do the tape
// and device code.
#pragma once

namespace ebb::detail {

/// Returns `value` with the derivatives of `formula`, of every order. The plugin knows this function by name. On the
/// tape it just returns `value`.
template <class T>
constexpr T like(T value, T /*formula*/) noexcept {
  return value;
}

}  // namespace ebb::detail

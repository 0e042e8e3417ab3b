// Marks a function or a value as having no derivative.
#pragma once

#include <ebb/abi/plugin.hpp>
#include <type_traits>

/// Put this on a function's declaration to say that its result has no derivative. Ebb then does not need its body.
#define EBB_CONSTANT EBB_DETAIL_MARK(constant)

namespace ebb {

/// Returns the value of the number `x`, with no derivative.
template <class T>
EBB_CONSTANT EBB_DETAIL_ANYWHERE T constant(T x) {
  static_assert(std::is_arithmetic_v<T>, "ebb::constant takes a number");
  return x;
}

}  // namespace ebb

// Ways to say that something has no derivative.
#pragma once

#include <ebb/detail/plugin.hpp>
#include <type_traits>

/// On a function's declaration: its result has no derivative, and Ebb does not need its body.
#define EBB_CONSTANT EBB_DETAIL_MARK(constant)

namespace ebb {

/// The value of `x`, with no derivative.
template <class T>
EBB_CONSTANT EBB_DETAIL_ANYWHERE T constant(T x) {
  static_assert(std::is_arithmetic_v<T>, "ebb::constant takes a number");
  return x;
}

}  // namespace ebb

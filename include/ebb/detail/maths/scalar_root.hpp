// Differentiates the root of one equation in one unknown.
#pragma once

#include <cmath>
#include <ebb/detail/maths/formulas.hpp>
#include <ebb/forward.hpp>

namespace ebb::detail {

inline constexpr const char* singular_equation =
    "the equation's derivative in its unknowns is singular at this solution, which therefore has no derivative; "
    "check that the equation determines it";

/// Returns the residual's derivative at x. The plugin recognises this request by its file, and reports a failure of it
/// only if a derivative reaches it.
template <class Residual, class T>
EBB_CONSTANT T slope_of_residual(const Residual& residual, T x) {
  return differentiate([&residual](T at) -> T { return residual(at); })(x);
}

/// Returns the root `x` with its derivatives. Each step x -= residual(x) / slope leaves the value alone, and makes one
/// more order of derivatives exact.
template <class Residual, class T>
T scalar_root(const Residual& residual, T x) {
  const T found = constant(x);
  const T first = residual(found);
  const int order = derivative_order(first);
  if (order == 0) return found;
  const T slope = slope_of_residual(residual, found);
  x = like(found, found - (first / slope));
  for (int step = 1; step < order; ++step) x = like(found, x - (residual(x) / slope));
  return checked(x, !(std::fabs(slope) > 0), first, singular_equation);
}

}  // namespace ebb::detail

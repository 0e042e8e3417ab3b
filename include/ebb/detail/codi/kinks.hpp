// The operations whose derivative at a kink or a pole differs between Ebb and CoDiPack, with CoDiPack's choice.
#pragma once

#include <ebb/detail/codi/data.hpp>

namespace codi::detail {

/// The operation that the drop-in records in place of `Op`.
template <class Op>
struct Substitute {
  using type = Op;
};

/// A root has the slope zero at zero.
template <class Op>
struct Root : Op {
  template <class T>
  EBB_DETAIL_INLINE static T dx(const T& x, const T& y) {
    return maths::plain_value(y) == 0 ? T(0) : Op::dx(x, y);
  }
};

/// A maximum or a minimum is its second operand, unless the first is strictly better.
template <class IsBetter>
struct Choice {
  template <class T>
  EBB_DETAIL_INLINE static bool is_first(const T& a, const T& b) {
    return IsBetter()(maths::plain_value(a), maths::plain_value(b));
  }

  // clang-format off
  template <class T> EBB_DETAIL_INLINE static T value(const T& a, const T& b) { return is_first(a, b) ? a : b; }
  template <class T> EBB_DETAIL_INLINE static T da(const T& a, const T& b, const T&) { return is_first(a, b) ? 1 : 0; }
  template <class T> EBB_DETAIL_INLINE static T db(const T& a, const T& b, const T&) { return is_first(a, b) ? 0 : 1; }
  // clang-format on
};

/// A power has no slope in its exponent unless its base is positive.
struct Power : maths::Of_pow {
  template <class T>
  static T db(const T& a, const T& b, const T& y) {
    return maths::plain_value(a) > 0 ? maths::Of_pow::db(a, b, y) : T(0);
  }
};

// clang-format off
template <> struct Substitute<maths::Of_sqrt> { using type = Root<maths::Of_sqrt>; };
template <> struct Substitute<maths::Of_cbrt> { using type = Root<maths::Of_cbrt>; };
template <> struct Substitute<maths::Of_pow> { using type = Power; };
template <> struct Substitute<maths::Max> { using type = Choice<std::greater<>>; };
template <> struct Substitute<maths::Min> { using type = Choice<std::less<>>; };
template <> struct Substitute<maths::Of_fmax> : Substitute<maths::Max> {};
template <> struct Substitute<maths::Of_fmin> : Substitute<maths::Min> {};
// clang-format on

}  // namespace codi::detail

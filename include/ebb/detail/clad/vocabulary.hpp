// The types in the signatures of Clad's custom derivatives.
#pragma once

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
namespace clad {

template <class T, class U>
struct ValueAndPushforward {
  T value;
  U pushforward;

  template <class V, class W>
  operator ValueAndPushforward<V, W>() const {
    return {static_cast<V>(value), static_cast<W>(pushforward)};
  }
};

template <class T, class U>
struct ValueAndAdjoint {
  T value;
  U adjoint;
};

/// Names the class of a constructor.
template <class T>
class Tag {};
template <class T>
using ConstructorPushforwardTag = Tag<T>;
template <class T>
using ConstructorReverseForwTag = Tag<T>;

/// What a `_reverse_forw` keeps for the `_pullback` of the same call. Both take it last.
template <class T>
struct pullback_state {
  T data{};
};

}  // namespace clad
// NOLINTEND(readability-identifier-naming)

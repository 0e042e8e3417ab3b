// Defines clad::tape, a stack on which custom derivatives keep values.
#pragma once

#include <deque>
#include <ebb/error.hpp>
#include <utility>

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
namespace clad {

/// References to its items stay valid while it grows.
template <class T>
using tape = std::deque<T>;

template <class T, class... Arguments>
T& push(tape<T>& to, Arguments&&... arguments) {
  return to.emplace_back(std::forward<Arguments>(arguments)...);
}

template <class T>
T& back(tape<T>& of) {
  if (of.empty()) ebb::detail::fail("this clad::tape is empty; take only as many values from it as were pushed");
  return of.back();
}

template <class T>
T pop(tape<T>& from) {
  T last = std::move(clad::back(from));
  from.pop_back();
  return last;
}

}  // namespace clad
// NOLINTEND(readability-identifier-naming)

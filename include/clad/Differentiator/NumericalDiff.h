// Finite differences with Clad's interface, for programs that ask for them. No derivative falls back on them.
#pragma once

#include <clad/Differentiator/ArrayRef.h>
#include <clad/Differentiator/Tape.h>

#include <array>
#include <cfloat>
#include <cmath>
#include <cstdio>
#include <memory>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
namespace numerical_diff {

using precision = double;

/// Returns a step for `x`. The fifth root of epsilon balances the five-point formula's error against rounding.
inline precision get_h(precision x) {
  const precision moved = x + (std::pow(DBL_EPSILON, 0.2) * std::fmax(std::fabs(x), 0x1p-4));
  return moved - x;
}

/// Owns the copies of arrays that one call of the function gets.
class ManageBufferSpace {
 public:
  template <class T, class... Arguments>
  T* make_buffer_space(std::size_t count, bool /*constructs*/ = false, Arguments&&... arguments) {
    const auto buffer = std::make_shared<std::vector<T>>(count, T(std::forward<Arguments>(arguments)...));
    buffers_.push_back(buffer);
    return buffer->data();
  }

  void free_buffer() { buffers_.clear(); }

 private:
  std::vector<std::shared_ptr<void>> buffers_;
};

inline ManageBufferSpace& getBufferManager() {
  static thread_local ManageBufferSpace manager;
  return manager;
}

/// Returns the argument at `position`, moved by `steps` times `h` if that position is the `chosen` one. It picks `h` if
/// that is zero. A program overloads this function for its own classes.
template <class T>
T updateIndexParamValue(T argument, std::size_t position, std::size_t chosen, [[maybe_unused]] int steps,
                        [[maybe_unused]] precision& h, std::size_t /*length*/ = 0, std::size_t /*entry*/ = 0) {
  if (position != chosen) return argument;
  if constexpr (std::is_floating_point_v<T>) {
    // A float needs a longer step, which it must be able to represent.
    const precision longer = std::pow(std::numeric_limits<T>::epsilon() / DBL_EPSILON, 0.2);
    if (h == 0) h = static_cast<T>(argument + (std::fmax(longer, 1) * get_h(argument))) - argument;
    return argument + (steps * h);
  } else {
    ebb::detail::fail(
        "numerical_diff cannot move an argument that is not a floating-point number; pass one, or overload "
        "updateIndexParamValue for its class");
  }
}

/// The function may write to an array, so it gets a copy if the length is known.
template <class T>
T* updateIndexParamValue(T* array, std::size_t position, std::size_t chosen, int steps, precision& h,
                         std::size_t length = 0, std::size_t entry = 0) {
  if (position == chosen && entry >= length) ebb::detail::fail("numerical_diff: this entry lies outside its array");
  if (length == 0) return array;
  auto* copy = getBufferManager().make_buffer_space<std::remove_const_t<T>>(length, true, *array);
  std::copy_n(array, length, copy);
  if (position == chosen) copy[entry] = updateIndexParamValue(array[entry], position, chosen, steps, h);
  return copy;
}

namespace detail {

/// Applies the five-point formula to one entry of one argument. `length(position)` gives the length of each array.
template <class F, class Length, std::size_t... Index, class... Arguments>
precision difference(F& f, std::size_t chosen, std::size_t entry, const Length& length, bool prints_errors,
                     std::index_sequence<Index...>, Arguments... arguments) {
  precision h = 0;
  const auto at = [&](int steps) {
    const precision value = f(updateIndexParamValue(arguments, Index, chosen, steps, h, length(Index), entry)...);
    getBufferManager().free_buffer();
    return value;
  };
  const std::array y{at(-2), at(-1), at(1), at(2)};
  if (h == 0) ebb::detail::fail("numerical_diff: the function has no argument at this position");
  const precision near = (y[2] - y[1]) / (2 * h);
  const precision far = (y[3] - y[0]) / (4 * h);
  if (prints_errors)
    std::printf("Error Report for parameter at position %zu:\n  truncation, at most: %g\n  rounding, about: %g\n",
                chosen, std::fabs(near - far) / 3, DBL_EPSILON * (std::fabs(y[1]) + std::fabs(y[2])) / h);
  return ((4 * near) - far) / 3;
}

}  // namespace detail

/// Returns the slope in the argument at `position`.
template <class F, class T, class... Arguments>
std::enable_if_t<!std::is_pointer_v<T>, precision> forward_central_difference(F f, T /*argument*/, std::size_t position,
                                                                              bool prints_errors,
                                                                              Arguments... arguments) {
  const auto length = [](std::size_t) { return std::size_t{0}; };
  return detail::difference(f, position, 0, length, prints_errors, std::index_sequence_for<Arguments...>{},
                            arguments...);
}

/// Returns the slope in one entry of the array at `position`.
template <class F, class T, class... Arguments>
precision forward_central_difference(F f, T* /*array*/, std::size_t position, std::size_t count, std::size_t entry,
                                     bool prints_errors, Arguments... arguments) {
  const auto length = [&](std::size_t index) { return index == position ? count : 0; };
  return detail::difference(f, position, entry, length, prints_errors, std::index_sequence_for<Arguments...>{},
                            arguments...);
}

/// Fills one array_ref for each argument with the slopes in its entries.
template <class F, class T, class... Arguments>
void central_difference(F f, clad::tape<clad::array_ref<T>>& slopes, bool prints_errors, Arguments... arguments) {
  constexpr std::array<bool, sizeof...(Arguments)> is_integer{std::is_integral_v<std::remove_pointer_t<Arguments>>...};
  if (slopes.size() != sizeof...(Arguments))
    ebb::detail::fail("numerical_diff::central_difference needs one array_ref for each argument");
  const auto length = [&](std::size_t index) { return slopes[index].size(); };
  for (std::size_t position = 0; position < slopes.size(); ++position)
    for (std::size_t entry = 0; entry < length(position) && !is_integer[position]; ++entry)
      slopes[position][entry] = detail::difference(f, position, entry, length, prints_errors,
                                                   std::index_sequence_for<Arguments...>{}, arguments...);
}

}  // namespace numerical_diff
// NOLINTEND(readability-identifier-naming)

// Defines clad::zero_init and clad::zero_like. A program may overload them for its own calls. Ebb makes its adjoints
// without them.
#pragma once

#include <cstring>
#include <ebb/detail/objects/walk.hpp>
#include <iterator>

namespace ebb::detail {

template <class T>
using IsRange = decltype(std::begin(std::declval<T&>()), std::end(std::declval<T&>()));
template <class T>
using IsResizable = decltype(T().resize(std::size_t{}));

}  // namespace ebb::detail

namespace clad {

template <class T>
void zero_init(T& x) {
  if constexpr (ebb::detail::has<ebb::detail::IsRange, T>) {
    for (auto& entry : x) zero_init(entry);
  } else if constexpr (std::is_trivially_copyable_v<T>) {
    std::memset(static_cast<void*>(std::addressof(x)), 0, sizeof x);
  } else {
    ebb::detail::for_each_number({"clad::zero_init", -1}, x, x, [](auto& number, auto&) { number = 0; });
  }
}

template <class T>
void zero_init(T* entries, std::size_t count) {
  for (std::size_t i = 0; i < count; ++i) zero_init(entries[i]);
}

}  // namespace clad

namespace ebb::detail {

/// Gives an empty range the model's lengths, at every depth, and copies no entry that it need not.
template <class T>
void take_lengths(T& range, const T& model) {
  using Entry = std::remove_reference_t<decltype(*std::begin(range))>;
  range.resize(std::distance(std::begin(model), std::end(model)));
  if constexpr (has<IsRange, Entry>) {
    auto next = std::begin(model);
    for (Entry& entry : range) {
      if constexpr (has<IsResizable, Entry>) {
        take_lengths(entry, *next++);
      } else {
        entry = *next++;
      }
    }
  }
}

}  // namespace ebb::detail

namespace clad {

template <class T>
T zero_like(const T& model) {
  if constexpr (ebb::detail::has<ebb::detail::IsRange, T> && ebb::detail::has<ebb::detail::IsResizable, T>) {
    T zeros;
    ebb::detail::take_lengths(zeros, model);
    zero_init(zeros);
    return zeros;
  } else {
    T zeros = model;
    zero_init(zeros);
    return zeros;
  }
}

}  // namespace clad

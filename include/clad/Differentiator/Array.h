// Defines clad::array, which owns its entries and does arithmetic entry by entry.
#pragma once

#include <clad/Differentiator/ArrayRef.h>

#include <initializer_list>
#include <vector>

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
namespace clad {

template <class T>
class array : public ebb::detail::ArrayBase<array<T>, T> {
 public:
  array() = default;
  array(std::size_t size) : entries_(size) {}
  array(std::initializer_list<T> entries) : entries_(entries) {}

  template <class U, class = std::enable_if_t<std::is_arithmetic_v<U>>>
  array(std::size_t size, U entry) : entries_(size, static_cast<T>(entry)) {}

  template <class U>
  array(const U* entries, std::size_t size) : entries_(entries, entries + size) {}

  template <class Other, class U>
  array(const ebb::detail::ArrayBase<Other, U>& other) : entries_(other.begin(), other.end()) {}

  /// Overwrites this array with the first `size()` values at `entries`.
  template <class U>
  array& operator=(U* entries) {
    std::copy_n(entries, size(), data());
    return *this;
  }

  [[nodiscard]] std::size_t size() const { return entries_.size(); }
  [[nodiscard]] T* data() { return entries_.data(); }
  [[nodiscard]] const T* data() const { return entries_.data(); }
  operator T*() { return data(); }
  operator const T*() const { return data(); }

  /// Returns a copy of `count` entries from `offset` on, which must lie within the array.
  [[nodiscard]] array slice(std::size_t offset, std::size_t count) const {
    this->check_slice(offset, count);
    return array(data() + offset, count);
  }

 private:
  std::vector<T> entries_;
};

template <class T>
array<T> zero_vector(std::size_t size) {
  return array<T>(size);
}

template <class T>
array<T> one_hot_vector(std::size_t size, std::size_t hot) {
  if (hot >= size) ebb::detail::fail("clad::one_hot_vector: the index lies outside the vector");
  array<T> entries(size);
  entries[hot] = 1;
  return entries;
}

// Each operator works on arrays and array_refs, and with a number on either side.
#define EBB_DETAIL_OPERATOR(op)                                                                    \
  template <class A, class T, class B, class U>                                                    \
  auto operator op(const ebb::detail::ArrayBase<A, T>& a, const ebb::detail::ArrayBase<B, U>& b) { \
    array<std::common_type_t<T, U>> result(a);                                                     \
    result op## = b;                                                                               \
    return result;                                                                                 \
  }                                                                                                \
  template <class A, class T, class U, class = std::enable_if_t<std::is_arithmetic_v<U>>>          \
  auto operator op(const ebb::detail::ArrayBase<A, T>& a, U b) {                                   \
    array<std::common_type_t<T, U>> result(a);                                                     \
    result op## = b;                                                                               \
    return result;                                                                                 \
  }                                                                                                \
  template <class T, class B, class U, class = std::enable_if_t<std::is_arithmetic_v<T>>>          \
  auto operator op(T a, const ebb::detail::ArrayBase<B, U>& b) {                                   \
    array<std::common_type_t<T, U>> result(static_cast<std::size_t>(b.end() - b.begin()), a);      \
    result op## = b;                                                                               \
    return result;                                                                                 \
  }
EBB_DETAIL_OPERATOR(+)
EBB_DETAIL_OPERATOR(-)
EBB_DETAIL_OPERATOR(*)
EBB_DETAIL_OPERATOR(/)
#undef EBB_DETAIL_OPERATOR

template <class A, class T>
auto operator-(const ebb::detail::ArrayBase<A, T>& a) {
  return a * static_cast<T>(-1);
}

}  // namespace clad
// NOLINTEND(readability-identifier-naming)

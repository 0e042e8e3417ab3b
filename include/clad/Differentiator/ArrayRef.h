// Defines clad::array_ref, which refers to an array by a pointer and a length.
#pragma once

#include <algorithm>
#include <cstddef>
#include <ebb/detail/clad/array_base.hpp>

// NOLINTBEGIN(readability-identifier-naming): these are Clad's names
namespace clad {

template <class T>
class array;

/// A view of an array. A copy refers to the same entries, but an assignment overwrites them.
template <class T>
class array_ref : public ebb::detail::ArrayBase<array_ref<T>, T> {
 public:
  constexpr array_ref() = default;
  constexpr array_ref(T* entries, std::size_t size) : entries_(entries), size_(size) {}
  constexpr explicit array_ref(T* only) : array_ref(only, 1) {}
  constexpr array_ref(const array_ref&) = default;
  array_ref(array<T>& owner) : array_ref(owner.ptr(), owner.size()) {}
  ~array_ref() = default;

  /// Overwrites the entries. An array_ref that refers to nothing yet refers to the other's entries instead.
  array_ref& operator=(const array_ref& other) {
    if (this == &other) return *this;
    if (entries_) {
      this->assign(other);
    } else {
      entries_ = other.entries_;
      size_ = other.size_;
    }
    return *this;
  }

  template <class U>
  array_ref& operator=(const array<U>& other) {
    this->assign(other);
    return *this;
  }

  [[nodiscard]] constexpr std::size_t size() const { return size_; }
  [[nodiscard]] constexpr T* data() const { return entries_; }
  constexpr operator T*() const { return entries_; }

  [[nodiscard]] array_ref slice(std::size_t offset, std::size_t count) const {
    this->check_slice(offset, count);
    return {entries_ + offset, count};
  }

 private:
  T* entries_ = nullptr;
  std::size_t size_ = 0;
};

}  // namespace clad
// NOLINTEND(readability-identifier-naming)

// CoDiPack's plain containers: vectors of directions, Jacobians, Hessians and sets of flags.
#pragma once

#include <ebb/detail/tape/operations.hpp>
#include <initializer_list>
#include <ostream>

// NOLINTBEGIN(readability-identifier-naming): these are CoDiPack's names
namespace codi {

/// A tangent or an adjoint in several directions.
template <class T, std::size_t Dim>
class Direction {
 public:
  using Real = T;
  static constexpr std::size_t dim = Dim;

  Direction() = default;
  Direction(const T& all) { entries_.fill(all); }
  Direction(std::initializer_list<T> first) {
    std::copy_n(first.begin(), std::min(first.size(), Dim), entries_.begin());
  }

  T& operator[](std::size_t i) { return entries_[i]; }
  const T& operator[](std::size_t i) const { return entries_[i]; }

  Direction& operator+=(const Direction& other) {
    for (std::size_t i = 0; i < Dim; ++i) entries_[i] += other[i];
    return *this;
  }
  Direction& operator-=(const Direction& other) { return *this += -other; }

  friend Direction operator*(const T& factor, Direction a) {
    for (T& entry : a.entries_) entry *= factor;
    return a;
  }
  friend Direction operator/(Direction a, const T& divisor) {
    for (T& entry : a.entries_) entry /= divisor;
    return a;
  }
  friend Direction operator*(const Direction& a, const T& factor) { return factor * a; }
  friend Direction operator-(const Direction& a) { return T(-1) * a; }
  friend Direction operator+(Direction a, const Direction& b) { return a += b; }
  friend Direction operator-(Direction a, const Direction& b) { return a -= b; }
  friend bool operator==(const Direction& a, const Direction& b) { return a.entries_ == b.entries_; }
  friend bool operator!=(const Direction& a, const Direction& b) { return !(a == b); }
  friend bool is_wholly_zero(const Direction& a) { return ebb::detail::maths::is_zero(a.entries_); }

  friend std::ostream& operator<<(std::ostream& out, const Direction& a) {
    for (std::size_t i = 0; i < Dim; ++i) out << (i == 0 ? "{" : ", ") << a[i];
    return out << "}";
  }

 private:
  std::array<T, Dim> entries_{};
};

/// Treats a single derivative and a Direction alike.
namespace GradientTraits {

template <class Gradient>
struct TraitsImplementation {
  using Real = Gradient;
  static constexpr std::size_t dim = 1;
};
template <class T, std::size_t Dim>
struct TraitsImplementation<Direction<T, Dim>> {
  using Real = T;
  static constexpr std::size_t dim = Dim;
};

template <class Gradient>
using Real = typename TraitsImplementation<Gradient>::Real;

template <class Gradient>
constexpr std::size_t dim() {
  return TraitsImplementation<Gradient>::dim;
}

template <class Gradient>
EBB_DETAIL_INLINE auto& at(Gradient& gradient, [[maybe_unused]] std::size_t direction) {
  if constexpr (std::is_same_v<Real<std::remove_const_t<Gradient>>, std::remove_const_t<Gradient>>) {
    return gradient;
  } else {
    return gradient[direction];
  }
}

}  // namespace GradientTraits

namespace detail {

namespace maths = ebb::detail::maths;
using ebb::detail::Line;
using ebb::detail::raise;

template <class...>
inline constexpr bool never = false;

/// Adds `partial * factor` to `sum` in each direction.
template <class Gradient, class Partial>
EBB_DETAIL_INLINE void add_scaled(Gradient& sum, const Partial& partial, const Gradient& factor) {
  for (std::size_t i = 0; i < GradientTraits::dim<Gradient>(); ++i)
    GradientTraits::at(sum, i) += maths::scale(GradientTraits::at(factor, i), partial);
}

/// Returns a std::vector with `size` entries, or a std::array, which must have that many.
template <class Store>
Store sized(std::size_t size) {
  if constexpr (std::is_constructible_v<Store, std::size_t>) {
    return Store(size);
  } else {
    if (size != std::tuple_size_v<Store>) raise("this size differs from that of the array; use a std::vector");
    return {};
  }
}

}  // namespace detail

/// A dense matrix with a row for each of m outputs, and a column for each of n inputs.
template <class T, class Store = std::vector<T>>
class Jacobian {
 public:
  Jacobian(std::size_t m, std::size_t n) : entries_(detail::sized<Store>(m * n)), m_(m), n_(n) {}

  [[nodiscard]] std::size_t getM() const { return m_; }
  [[nodiscard]] std::size_t getN() const { return n_; }
  [[nodiscard]] std::size_t size() const { return m_ * n_; }
  T& operator()(std::size_t i, std::size_t j) { return entries_[(i * n_) + j]; }
  T operator()(std::size_t i, std::size_t j) const { return entries_[(i * n_) + j]; }
  void resize(std::size_t m, std::size_t n) { *this = Jacobian(m, n); }

  friend std::ostream& operator<<(std::ostream& out, const Jacobian& matrix) {
    out << "[";
    for (std::size_t i = 0; i < matrix.m_; ++i)
      for (std::size_t j = 0; j < matrix.n_; ++j) out << (j > 0 ? ", " : i > 0 ? ";\n " : "") << matrix(i, j);
    return out << "]";
  }

 private:
  Store entries_;
  std::size_t m_;
  std::size_t n_;
};

/// Holds an n by n matrix for each of m outputs.
template <class T, class Store = std::vector<T>>
class Hessian {
 public:
  Hessian(std::size_t m, std::size_t n) : entries_(detail::sized<Store>(m * n * n)), m_(m), n_(n) {}

  [[nodiscard]] std::size_t getM() const { return m_; }
  [[nodiscard]] std::size_t getN() const { return n_; }
  [[nodiscard]] std::size_t size() const { return m_ * n_ * n_; }
  T& operator()(std::size_t i, std::size_t j, std::size_t k) { return entries_[(((i * n_) + j) * n_) + k]; }
  T operator()(std::size_t i, std::size_t j, std::size_t k) const { return entries_[(((i * n_) + j) * n_) + k]; }
  void resize(std::size_t m, std::size_t n) { *this = Hessian(m, n); }

 private:
  Store entries_;
  std::size_t m_;
  std::size_t n_;
};

/// A set of the constants of an enumeration that ends in `MaxElement`.
template <class Enum>
class EnumBitset {
 public:
  constexpr EnumBitset() = default;
  constexpr EnumBitset(Enum flag) : bits_(std::uint64_t{1} << static_cast<int>(flag)) {}

  static constexpr EnumBitset NONE() { return {}; }
  static constexpr EnumBitset ALL() { return EnumBitset().flip(); }

  [[nodiscard]] constexpr bool test(Enum flag) const { return (*this & flag).any(); }
  [[nodiscard]] constexpr bool any() const { return bits_ != 0; }
  constexpr EnumBitset& set(Enum flag) { return *this |= flag; }
  constexpr EnumBitset& reset(Enum flag) { return *this &= EnumBitset(flag).flip(); }
  constexpr EnumBitset& reset() { return *this = {}; }
  constexpr EnumBitset& flip(Enum flag) { return test(flag) ? reset(flag) : set(flag); }
  constexpr EnumBitset& flip() { return assign(bits_ ^ (EnumBitset(Enum::MaxElement).bits_ - 1)); }
  constexpr EnumBitset& operator|=(EnumBitset other) { return assign(bits_ | other.bits_); }
  constexpr EnumBitset& operator&=(EnumBitset other) { return assign(bits_ & other.bits_); }
  constexpr explicit operator bool() const { return any(); }

  friend constexpr EnumBitset operator|(EnumBitset a, EnumBitset b) { return a |= b; }
  friend constexpr EnumBitset operator&(EnumBitset a, EnumBitset b) { return a &= b; }
  friend constexpr bool operator==(EnumBitset a, EnumBitset b) { return a.bits_ == b.bits_; }
  friend constexpr bool operator!=(EnumBitset a, EnumBitset b) { return a.bits_ != b.bits_; }

  friend std::ostream& operator<<(std::ostream& out, EnumBitset flags) {
    for (int bit = static_cast<int>(Enum::MaxElement); bit-- > 0;) out << ((flags.bits_ >> bit) & 1U);
    return out;
  }

 private:
  constexpr EnumBitset& assign(std::uint64_t bits) {
    bits_ = bits;
    return *this;
  }

  std::uint64_t bits_ = 0;
};

}  // namespace codi
// NOLINTEND(readability-identifier-naming)

// The base class of clad::array and clad::array_ref.
#pragma once

#include <cstddef>
#include <ebb/abi/standard.hpp>
#include <ebb/error.hpp>
#include <type_traits>

namespace ebb::detail {

/// `Self` must have `data()` and `size()`.
template <class Self, class T>
class ArrayBase {
 public:
  [[nodiscard]] auto* ptr() { return self().data(); }
  [[nodiscard]] auto* ptr() const { return self().data(); }
  [[nodiscard]] auto* begin() { return ptr(); }
  [[nodiscard]] auto* begin() const { return ptr(); }
  [[nodiscard]] auto* end() { return ptr() + self().size(); }
  [[nodiscard]] auto* end() const { return ptr() + self().size(); }

  // The operand is a number, a pointer to as many entries as this array has, or another array.
#define EBB_DETAIL_OPERATOR(op)                                            \
  template <class Operand>                                                 \
  Self& operator op(const Operand& operand) {                              \
    return combine(operand, [](T& entry, auto other) { entry op other; }); \
  }
  EBB_DETAIL_OPERATOR(+=)
  EBB_DETAIL_OPERATOR(-=)
  EBB_DETAIL_OPERATOR(*=)
  EBB_DETAIL_OPERATOR(/=)
#undef EBB_DETAIL_OPERATOR

 protected:
  template <class Operand>
  Self& assign(const Operand& operand) {
    return combine(operand, [](T& entry, auto other) { entry = other; });
  }

  void check_slice(std::size_t offset, std::size_t count) const {
    if (offset > self().size() || count > self().size() - offset) fail("this slice reaches past the end of its array");
  }

 private:
  friend Self;
  constexpr ArrayBase() = default;

  Self& self() { return static_cast<Self&>(*this); }
  [[nodiscard]] const Self& self() const { return static_cast<const Self&>(*this); }

  template <class Operand, class Combine>
  Self& combine(const Operand& operand, const Combine& step) {
    if constexpr (std::is_arithmetic_v<Operand>) {
      const Operand number = operand;  // The operand may be one of the entries, so copy it first.
      for (T& entry : *this) step(entry, number);
    } else if constexpr (std::is_class_v<Operand>) {
      if (operand.end() - operand.begin() != end() - begin()) fail("these two arrays differ in length");
      combine(operand.begin(), step);
    } else {
      for (std::size_t i = 0; i < self().size(); ++i) step(ptr()[i], operand[i]);
    }
    return self();
  }
};

}  // namespace ebb::detail

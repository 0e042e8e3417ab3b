// Calls a rule from a derivative that is itself differentiated. The rule then gets the shadows themselves, not copies.
#pragma once

#include <ebb/detail/generated/nested.hpp>
#include <ebb/detail/rules/companions.hpp>

namespace ebb::detail {

template <class Pointer, class Parameter>
Pointer nested_companion([[maybe_unused]] const Given& given) {
  using Own = CompanionOf<Parameter>;
  using Target = std::remove_cv_t<std::remove_pointer_t<Pointer>>;
  if constexpr (std::is_same_v<Own, NoCompanion>) {
    return nullptr;
  } else if constexpr (std::is_same_v<Own, NumberCompanion<Target>>) {
    return given.is_looked_up() ? nested_slot<Target>(given.arena, given.primal) : static_cast<Target*>(given.direct());
  } else {
    if (given.is_looked_up() || (given.direct() && std::is_same_v<Own, ObjectCompanion<Target>>))
      given.fail(
          "has second derivatives only in numbers, and in arrays that are local or have a tangent or an "
          "adjoint; pass those");
    return static_cast<Pointer>(given.direct());
  }
}

/// Constructs the result, and returns its shadow.
template <class R, class Made>
std::remove_cv_t<R>* nested_result(const Given& given, Made&& value) {
  using Value = std::remove_cv_t<R>;
  if constexpr (!std::is_arithmetic_v<Value>)
    given.fail("has second derivatives only if it returns a number or nothing; write the rest through a pointer");
  ::new (given.primal) Value(std::forward<Made>(value));
  if constexpr (std::is_floating_point_v<Value>)
    if (!given.shadow) return nested_slot<Value>(given.arena, given.primal);
  return static_cast<Value*>(given.shadow);
}

/// Keeps what the primal half of a rule returned, for the reverse sweep.
template <class Returned, class R>
struct NestedFrame {
  Returned returned;
  std::remove_cv_t<R>* seed = nullptr;

  static void destroy(void* frame) { delete static_cast<NestedFrame*>(frame); }

  void propagate() {
    if constexpr (std::is_void_v<R>) {
      if constexpr (std::is_invocable_v<Returned&>) returned();
    } else if constexpr (std::is_arithmetic_v<R>) {
      auto& [value, closure] = returned;
      const std::remove_cv_t<R> amount = std::is_floating_point_v<R> ? std::exchange(*seed, 0) : 0;
      if constexpr (std::is_invocable_v<decltype((closure)), decltype((amount))>) closure(amount);
    }
  }
};

}  // namespace ebb::detail

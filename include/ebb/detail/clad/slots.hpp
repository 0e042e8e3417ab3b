// Distributes the adjoints that are passed to `execute` over one *slot* for each argument of the function.
//
// A request's type does not say which arguments it names, so a shorter list of adjoints is matched at run time.
#pragma once

#include <clad/Differentiator/Array.h>

#include <ebb/detail/objects/shapes.hpp>
#include <ebb/error.hpp>
#include <tuple>

namespace ebb::detail {

template <class Slot, class Given>
Slot to_slot([[maybe_unused]] Given& given) {
  using Target = std::remove_pointer_t<Slot>;
  if constexpr (std::is_convertible_v<Given&, Slot>) {
    return given;
  } else if constexpr (std::is_null_pointer_v<std::remove_cv_t<Given>> || std::is_enum_v<Target>) {
    return Slot{};
  } else if constexpr (std::is_integral_v<Target>) {
    return Slot{};  // Programs pass any pointer for an integer whose adjoint they do not read.
  } else if constexpr (std::is_pointer_v<Slot> && (std::is_convertible_v<Given&, volatile Target*> ||
                                                   std::is_same_v<std::remove_cv_t<Given>, void*>)) {
    return const_cast<Slot>(static_cast<volatile Target*>(given));
  } else {
    fail(
        "execute was given an adjoint of the wrong type; adjoints follow the order of the function's parameters, and "
        "an array takes a clad::array_ref in vector mode and a clad::matrix in a Jacobian");
  }
}

template <class Slot, class... Given>
Slot pick_slot([[maybe_unused]] std::size_t position, Given&... given) {
  Slot slot{};
  [[maybe_unused]] std::size_t next = 0;
  ((next++ == position ? void(::new (static_cast<void*>(&slot)) Slot(to_slot<Slot>(given))) : void()), ...);
  return slot;
}

constexpr std::size_t count_in(ArgumentSet set) { return __builtin_popcountll(set); }

/// Returns all the slots. `given` has one item for each of the `offered` slots, or for each of those that are `named`.
template <class... Slot, std::size_t... Index, class... Given>
std::tuple<Slot...> fill_slots(std::index_sequence<Index...>, ArgumentSet offered, ArgumentSet named, Given&... given) {
  static_assert(sizeof...(Given) <= sizeof...(Slot), "execute was given more adjoints than the function has arguments");
  const ArgumentSet filled = count_in(offered) == sizeof...(Given) ? offered : offered & named;
  if (count_in(filled) != sizeof...(Given))
    fail(
        "execute was given the wrong number of adjoints; after the arguments, pass one for each that the request "
        "names, or one for every argument. A Jacobian takes one for each pointer or reference to numbers");
  return {(contains(filled, Index) ? pick_slot<Slot>(count_in(filled & ((ArgumentSet{1} << Index) - 1)), given...)
                                   : Slot{})...};
}

}  // namespace ebb::detail

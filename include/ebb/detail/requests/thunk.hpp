// Defines the *thunk*, the wrapper of the user's callable that the plugin differentiates, and calls the generated code.
#pragma once

#include <ebb/detail/generated/support.hpp>
#include <ebb/detail/maths/elementals.hpp>
#include <ebb/detail/requests/boundary.hpp>
#include <ebb/detail/requests/result.hpp>

namespace ebb::detail {

/// A returned reference counts as its value.
template <class R>
using ValueOf = std::remove_cv_t<std::remove_reference_t<R>>;

/// Passes one argument on. A by-value argument is copied inside the derivative, so the caller sees no change to it.
template <class Parameter>
EBB_DETAIL_ANYWHERE decltype(auto) pass(ObjectOf<Parameter>* argument) {
  if constexpr (std::is_reference_v<Parameter>) {
    return static_cast<Parameter>(*argument);
  } else if constexpr (std::is_copy_constructible_v<Parameter>) {
    return static_cast<const Parameter&>(*argument);
  } else {
    return std::move(*argument);
  }
}

template <class F, class Object, class... Arguments>
EBB_DETAIL_ANYWHERE decltype(auto) call_member(F member, Object&& object, Arguments&&... arguments) {
  return (std::forward<Object>(object).*member)(std::forward<Arguments>(arguments)...);
}

/// Calls the user's callable with everything passed by address, so that no stage needs to know how structs are passed.
template <class Site, Mode TheMode, class F, class R, class... Parameters>
struct Thunk {
  static_assert(sizeof...(Parameters) <= most_arguments, "Ebb differentiates functions of at most 60 arguments");
  using Value = ValueOf<R>;

  EBB_DETAIL_ANYWHERE static Value value([[maybe_unused]] F* f, ObjectOf<Parameters>*... arguments) {
    constexpr bool is_constant = !std::is_null_pointer_v<decltype(Site::target)>;
    if constexpr (std::is_member_function_pointer_v<F> && is_constant) {
      return call_member(Site::target, pass<Parameters>(arguments)...);
    } else if constexpr (std::is_member_function_pointer_v<F>) {
      return call_member(*f, pass<Parameters>(arguments)...);
    } else if constexpr (is_constant) {
      return Site::target(pass<Parameters>(arguments)...);
    } else {
      return static_cast<Value>((*f)(pass<Parameters>(arguments)...));
    }
  }

  EBB_DETAIL_ANYWHERE static void into(F* f, ObjectOf<Parameters>*... arguments, Value* result) {
    ::new (static_cast<void*>(result)) Value(value(f, arguments...));
  }

  template <Part ThePart>
  [[gnu::always_inline]] EBB_DETAIL_ANYWHERE static void* generated() {
    if constexpr (TheMode == Mode::gradient || std::is_void_v<R>) {
      return ebb_generated(reinterpret_cast<const void*>(&value), TheMode, Site::named, ThePart, Site::runs_on,
                           Site::carried, Site::lanes);
    } else {
      return ebb_generated(reinterpret_cast<const void*>(&into), TheMode, Site::named, ThePart, Site::runs_on,
                           Site::carried, Site::lanes);
    }
  }

  [[gnu::always_inline]] static Facts facts() {
    return {Site::named,
            reinterpret_cast<std::uintptr_t>(generated<Part::written>()),
            reinterpret_cast<std::uintptr_t>(generated<Part::paired>()),
            static_cast<const char*>(generated<Part::place>()),
            reinterpret_cast<std::uintptr_t>(generated<Part::single>()),
            reinterpret_cast<std::uintptr_t>(generated<Part::alone>())};
  }

  [[gnu::always_inline]] static std::size_t lanes() {
    return reinterpret_cast<std::uintptr_t>(generated<Part::lanes>());
  }

  /// Calls the derivative with the thunk's arguments, the arena, and a shadow for each argument.
  template <class Returned, class... Bounds>
  [[gnu::always_inline]] static Returned run(Arena& arena, Pairings* pairings, F* f, Bounds&... bounds) {
    using Entry = Returned(F*, decltype(bounds.primal())..., Arena*, Pairings*, decltype(bounds.shadow())...);
    if constexpr (Site::carried != Carried::lanes_or_number)  // In that mode, Ebb owns the outputs and shadows.
      check_overlaps(facts(), TheMode, std::array<Region, sizeof...(Bounds)>{bounds.region()...});
    auto* entry = reinterpret_cast<Entry*>(generated<Part::entry>());
    if constexpr (std::is_void_v<Returned>) {
      entry(f, bounds.primal()..., &arena, pairings, bounds.shadow()...);
      (note_return(bounds), ...);
      arena.repeat_failure();
    } else {
      const Returned returned = entry(f, bounds.primal()..., &arena, pairings, bounds.shadow()...);
      (note_return(bounds), ...);
      arena.repeat_failure();
      return returned;
    }
  }
};

/// Calls the user's callable. If it is a constant function, calling it by name saves an indirect call.
template <class Site, class F, class... Arguments>
decltype(auto) call_written([[maybe_unused]] F& f, Arguments&&... arguments) {
  constexpr bool is_constant = !std::is_null_pointer_v<decltype(Site::target)>;
  if constexpr (std::is_member_function_pointer_v<F>) {
    if constexpr (is_constant)
      return call_member(Site::target, std::forward<Arguments>(arguments)...);
    else
      return call_member(f, std::forward<Arguments>(arguments)...);
  } else if constexpr (is_constant) {
    return Site::target(std::forward<Arguments>(arguments)...);
  } else {
    return f(std::forward<Arguments>(arguments)...);
  }
}

/// Binds each argument to its tangent or adjoint, and calls `use` with the Bound objects.
template <class... Parameters, std::size_t... Index, class Use, class... Companions>
[[gnu::always_inline]] inline decltype(auto) with_bound(std::index_sequence<Index...>,
                                                        [[maybe_unused]] const Facts& facts, const Use& use,
                                                        ObjectOf<Parameters>&... arguments, Companions... companions) {
  return use(Bound<Parameters>(facts, Index, arguments, companions)...);
}

}  // namespace ebb::detail

// Makes rules from the functions that a program registers with Enzyme.
//
// Such a function takes each argument followed by its shadow. A number has a shadow only in forward mode, and an
// integer may have one or not.
#pragma once

#include <ebb/adjoint.hpp>
#include <ebb/detail/requests/signature.hpp>
#include <ebb/error.hpp>
#include <tuple>

namespace ebb::detail {

template <class T>
inline constexpr bool is_enzyme_integer = std::is_integral_v<T> || std::is_enum_v<T>;

/// Returns an argument and its shadow, if it has one. A pointer to integers is its own shadow.
template <bool IsForward, bool DuplicatesIntegers, class Parameter, class Companion>
auto with_enzyme_shadow(Parameter argument, [[maybe_unused]] Companion companion) {
  static_assert(std::is_scalar_v<Parameter>,
                "a derivative that is registered for Enzyme may take only numbers, integers and pointers; write this "
                "rule with EBB_RULE");
  if constexpr (std::is_pointer_v<Parameter>) {
    using Shadow = std::remove_const_t<std::remove_pointer_t<Parameter>>;
    const bool is_its_own = is_enzyme_integer<Shadow> || !argument;
    if (!companion && !is_its_own)
      fail(
          "a derivative that is registered for Enzyme needs a shadow for each pointer, but one leads to constants; "
          "write this rule with EBB_RULE");
    return std::tuple(argument, const_cast<Shadow*>(is_its_own ? argument : companion));
  } else if constexpr (is_enzyme_integer<Parameter> && DuplicatesIntegers) {
    return std::tuple(argument, argument);
  } else if constexpr (IsForward && !is_enzyme_integer<Parameter>) {
    return std::tuple(argument, companion ? *companion : Parameter{});
  } else {
    return std::tuple(argument);
  }
}

template <class Signature>
inline constexpr std::size_t enzyme_arity = 0;
template <class R, class... Parameters>
inline constexpr std::size_t enzyme_arity<R(Parameters...)> = sizeof...(Parameters);

template <auto Function>
using EnzymeSignature = SignatureOf<void, decltype(Function)>;

/// A function that writes nothing can be called again, for a value that the registered one does not return.
template <auto Function, class... Parameters>
auto enzyme_value(Parameters... arguments) {
  static_assert(((!std::is_pointer_v<Parameters> || std::is_const_v<std::remove_pointer_t<Parameters>>) && ...),
                "the function writes through a pointer, so the derivative that is registered for Enzyme must return "
                "its value too");
  return Function(arguments...);
}

template <auto Function, auto Derivative, class Signature = EnzymeSignature<Function>>
struct EnzymeDerivative;

/// `Derivative` returns the tangent, or a struct of the value and the tangent.
template <auto Function, auto Derivative, class R, class... Parameters>
struct EnzymeDerivative<Function, Derivative, R(Parameters...)> {
  static auto jvp(Parameters... arguments, TangentOf<Parameters>... tangents) {
    constexpr bool duplicates_integers = enzyme_arity<EnzymeSignature<Derivative>> == 2 * sizeof...(Parameters);
    const auto all = std::tuple_cat(with_enzyme_shadow<true, duplicates_integers, Parameters>(arguments, tangents)...);
    if constexpr (std::is_void_v<R>) {
      std::apply(Derivative, all);
    } else if constexpr (std::is_class_v<decltype(std::apply(Derivative, all))>) {
      const auto [value, tangent] = std::apply(Derivative, all);
      return std::pair<R, R>(value, tangent);
    } else {
      return std::pair<R, R>(enzyme_value<Function>(arguments...), std::apply(Derivative, all));
    }
  }
};

template <auto Function, auto Augmented, auto Gradient, class Signature = EnzymeSignature<Function>>
struct EnzymeGradient;

/// `Augmented` returns nothing, a tape, the value, or a struct of a tape and the value. `Gradient` also takes the
/// result's adjoint and that tape. It returns the adjoints of the numbers, in a struct if there are several.
template <auto Function, auto Augmented, auto Gradient, class R, class... Parameters>
struct EnzymeGradient<Function, Augmented, Gradient, R(Parameters...)> {
  static constexpr std::size_t numbers = (std::size_t{std::is_floating_point_v<Parameters>} + ... + 0);

  template <class Returned>
  static void add_numbers(const Returned& returned, AdjointOf<Parameters>... adjoints) {
    static_assert(std::is_trivially_copyable_v<Returned>,
                  "the gradient that is registered for Enzyme must return a plain struct");
    // The members lie as those of a struct of the numbers' types would.
    std::size_t offset = 0;
    const auto add = [&](auto number, [[maybe_unused]] auto adjoint) {
      if constexpr (std::is_floating_point_v<decltype(number)>) {
        offset += -offset % alignof(decltype(number));
        if (offset + sizeof number > sizeof returned)
          fail("the gradient that is registered for Enzyme must return an adjoint for each number");
        __builtin_memcpy(&number, reinterpret_cast<const char*>(&returned) + offset, sizeof number);
        offset += sizeof number;
        if (adjoint) *adjoint += number;
      }
    };
    (add(Parameters{}, adjoints), ...);
  }

  template <class Arguments, class Tape>
  static auto closure(Arguments all, Tape tape, AdjointOf<Parameters>... adjoints) {
    return [=](auto... seed) {
      const auto everything = std::tuple_cat(all, std::tuple(seed...), tape);
      if constexpr (numbers == 0) {
        std::apply(Gradient, everything);
      } else {
        add_numbers(std::apply(Gradient, everything), adjoints...);
      }
    };
  }

  static auto primal(Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    constexpr bool duplicates_integers =
        enzyme_arity<EnzymeSignature<Augmented>> == (2 * sizeof...(Parameters)) - numbers;
    const auto all = std::tuple_cat(with_enzyme_shadow<false, duplicates_integers, Parameters>(arguments, adjoints)...);
    using Returned = decltype(std::apply(Augmented, all));
    const auto finish = [&](auto tape, auto get_value) {
      if constexpr (std::is_void_v<R>) {
        return closure(all, tape, adjoints...);
      } else {
        return std::pair(R(get_value()), closure(all, tape, adjoints...));
      }
    };
    const auto call_again = [&](auto... none) { return enzyme_value<Function>(arguments..., none...); };
    if constexpr (std::is_void_v<Returned>) {
      std::apply(Augmented, all);
      return finish(std::tuple(), call_again);
    } else if constexpr (std::is_pointer_v<Returned> || std::is_void_v<R>) {
      return finish(std::tuple(std::apply(Augmented, all)), call_again);
    } else if constexpr (std::is_class_v<Returned>) {
      const auto [tape, value] = std::apply(Augmented, all);
      return finish(std::tuple(tape), [kept = value] { return kept; });
    } else {
      return finish(std::tuple(), [value = std::apply(Augmented, all)] { return value; });
    }
  }
};

}  // namespace ebb::detail

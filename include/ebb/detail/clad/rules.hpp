// Adapts Clad's custom derivatives to Ebb's rules. The plugin picks the functions, and instantiates these templates.
#pragma once

#include <ebb/detail/clad/blanks.hpp>
#include <ebb/detail/requests/thunk.hpp>
#include <ebb/rule.hpp>

namespace ebb::detail {

/// Replaces a null tangent or adjoint with zeros, because Clad's custom derivatives take no null pointers.
template <class Parameter>
class OrBlank {
 public:
  OrBlank(const ObjectOf<Parameter>& argument, TangentOf<Parameter> given)
      : given_(const_cast<AdjointOf<Parameter>>(given)) {
    if (!given) blank_.emplace(argument);
  }

  AdjointOf<Parameter> pointer() { return blank_ ? blank_->get() : given_; }

 private:
  AdjointOf<Parameter> given_;
  std::optional<typename BlankFor<Parameter>::type> blank_;
};

/// Passes an argument as a custom derivative takes it. A member function's object, and its derivative, go by address.
template <bool IsObject, class Parameter>
decltype(auto) as_written(ObjectOf<Parameter>& argument) {
  if constexpr (IsObject) {
    return std::addressof(argument);
  } else if constexpr (std::is_rvalue_reference_v<Parameter>) {
    return std::move(argument);
  } else {
    return (argument);
  }
}

/// Passes a tangent as a custom derivative takes it, which is with the type of its argument.
template <bool IsObject, class Parameter>
decltype(auto) as_tangent(AdjointOf<Parameter> pointer) {
  if constexpr (IsObject || std::is_pointer_v<Parameter>) {
    return pointer;
  } else {
    return as_written<false, std::conditional_t<std::is_rvalue_reference_v<Parameter>, decltype(std::move(*pointer)),
                                                decltype(*pointer)>>(*pointer);
  }
}

/// Calls a `_pushforward` or a `_reverse_forw`, which take the same parameters.
template <auto Function, bool HasObject, class... Parameters, std::size_t... Index>
auto call_with_tangents(std::index_sequence<Index...>, ObjectOf<Parameters>&... arguments,
                        TangentOf<Parameters>... tangents) {
  return Function(
      as_written<(HasObject && Index == 0), Parameters>(arguments)...,
      as_tangent<(HasObject && Index == 0), Parameters>(OrBlank<Parameters>(arguments, tangents).pointer())...);
}

template <auto Pushforward, bool HasObject, class R, class... Parameters>
struct CladPushforward {
  static auto jvp(Parameters... arguments, TangentOf<Parameters>... tangents) {
    constexpr std::index_sequence_for<Parameters...> indices;
    if constexpr (std::is_void_v<R>) {
      call_with_tangents<Pushforward, HasObject, Parameters...>(indices, arguments..., tangents...);
    } else {
      auto found = call_with_tangents<Pushforward, HasObject, Parameters...>(indices, arguments..., tangents...);
      return std::pair<R, R>(std::move(found.value), std::move(found.pushforward));
    }
  }
};

/// Derives reverse mode from a pushforward, with one call for each partial derivative. The function takes only numbers.
template <auto Pushforward, class R, class... Parameters>
struct CladTransposed {
  using Indices = std::index_sequence_for<Parameters...>;

  template <std::size_t Seeded, std::size_t... Index>
  static auto along(std::index_sequence<Index...>, ValueOf<Parameters>... arguments) {
    std::tuple<ValueOf<Parameters>...> tangents{static_cast<ValueOf<Parameters>>(Index == Seeded)...};
    return Pushforward(arguments..., std::get<Index>(tangents)...);
  }

  template <std::size_t... Index>
  static auto run(std::index_sequence<Index...>, ValueOf<Parameters>... arguments, AdjointOf<Parameters>... adjoints) {
    const std::array<R, sizeof...(Index)> partials{
        (adjoints ? static_cast<R>(along<Index>(Indices{}, arguments...).pushforward) : R{})...};
    const auto add = [](auto* adjoint, R seed, R partial) {
      if (adjoint && seed != 0) *adjoint += seed * partial;
    };
    return std::pair(static_cast<R>(along<sizeof...(Index)>(Indices{}, arguments...).value),
                     [=](R seed) { (add(adjoints, seed, partials[Index]), ...); });
  }

  static auto primal(Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    return run(Indices{}, arguments..., adjoints...);
  }
};

/// Keeps an argument as it was before the call. An object that cannot be copied stays where it is, as does a pointer's
/// array; the plugin checks that the reverse sweep still finds those unchanged.
template <class Parameter>
class Earlier {
  using Object = std::remove_cv_t<ObjectOf<Parameter>>;
  static constexpr bool is_copied = std::is_copy_constructible_v<Object> && !std::is_polymorphic_v<Object>;

 public:
  explicit Earlier(ObjectOf<Parameter>& argument) : kept_(argument) {}

  ObjectOf<Parameter>& get() { return kept_; }

 private:
  std::conditional_t<is_copied, Object, ObjectOf<Parameter>&> kept_;
};

/// Makes a rule from a `_pullback`. `ReverseForward` is null if the function itself runs in the forward sweep.
template <auto Function, auto Pullback, auto ReverseForward, bool HasObject, class R, class... Parameters>
struct CladPullback {
  using Indices = std::index_sequence_for<Parameters...>;

  struct Closure {
    std::tuple<Earlier<Parameters>...> arguments;
    std::tuple<AdjointOf<Parameters>...> adjoints;

    /// The pullback may change its arguments, and may be needed again, so it gets copies.
    template <class... Seed>
    void operator()(const Seed&... seed) const {
      std::tuple<Earlier<Parameters>...> copies = arguments;
      run(Indices{}, copies, seed...);
    }

    template <std::size_t... Index, class... Seed>
    void run(std::index_sequence<Index...>, [[maybe_unused]] std::tuple<Earlier<Parameters>...>& copies,
             Seed... seed) const {
      Pullback(as_written<(HasObject && Index == 0), Parameters>(std::get<Index>(copies).get())..., seed...,
               OrBlank<Parameters>(std::get<Index>(copies).get(), std::get<Index>(adjoints)).pointer()...);
    }
  };

  static R forward_sweep(ObjectOf<Parameters>&... arguments, [[maybe_unused]] AdjointOf<Parameters>... adjoints) {
    if constexpr (std::is_null_pointer_v<decltype(ReverseForward)>) {
      return std::invoke(Function, std::forward<Parameters>(arguments)...);
    } else if constexpr (std::is_void_v<R>) {
      call_with_tangents<ReverseForward, HasObject, Parameters...>(Indices{}, arguments..., adjoints...);
    } else {
      return call_with_tangents<ReverseForward, HasObject, Parameters...>(Indices{}, arguments..., adjoints...).value;
    }
  }

  static auto primal(Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    Closure closure{{Earlier<Parameters>(arguments)...}, {adjoints...}};
    if constexpr (std::is_void_v<R>) {
      forward_sweep(arguments..., adjoints...);
      return closure;
    } else {
      return std::pair<R, Closure>(forward_sweep(arguments..., adjoints...), std::move(closure));
    }
  }
};

/// The plugin sends each read of a variable that is marked non_differentiable through one of these functions.
EBB_CONSTANT EBB_DETAIL_ANYWHERE inline float without_derivative(float x) { return x; }
EBB_CONSTANT EBB_DETAIL_ANYWHERE inline double without_derivative(double x) { return x; }
EBB_CONSTANT inline long double without_derivative(long double x) { return x; }

}  // namespace ebb::detail

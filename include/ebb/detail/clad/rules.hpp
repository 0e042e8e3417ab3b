// Adapts Clad's custom derivatives to Ebb's rules. The plugin picks the functions, and instantiates these templates.
#pragma once

#include <ebb/detail/clad/blanks.hpp>
#include <ebb/detail/clad/vocabulary.hpp>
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

/// Ebb cannot make up the arrays behind a pointer to pointers.
template <class T>
class OrBlank<T**> {
 public:
  OrBlank(T** argument, T** given) : given_(const_cast<AdjointOf<T**>>(given)) {
    if (argument && !given)
      fail(
          "a custom derivative takes a pointer to pointers, whose numbers are constant in this call; use EBB_RULE, "
          "which may be given null");
  }

  AdjointOf<T**> pointer() { return given_; }

 private:
  AdjointOf<T**> given_;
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
template <bool HasObject, class... Parameters, std::size_t... Index, class Custom>
decltype(auto) call_with_tangents(std::index_sequence<Index...>, const Custom& custom,
                                  ObjectOf<Parameters>&... arguments, TangentOf<Parameters>... tangents) {
  return custom(
      as_written<(HasObject && Index == 0), Parameters>(arguments)...,
      as_tangent<(HasObject && Index == 0), Parameters>(OrBlank<Parameters>(arguments, tangents).pointer())...);
}

template <auto Pushforward, CladCallee Callee, class R, class... Parameters>
struct CladPushforward {
  static auto jvp(Parameters... arguments, TangentOf<Parameters>... tangents) {
    const auto custom = [](auto&&... all) {
      if constexpr (Callee == CladCallee::constructor) {
        return Pushforward(clad::Tag<R>{}, std::forward<decltype(all)>(all)...);
      } else {
        return Pushforward(std::forward<decltype(all)>(all)...);
      }
    };
    constexpr std::index_sequence_for<Parameters...> indices;
    if constexpr (std::is_void_v<R>) {
      call_with_tangents<Callee == CladCallee::member, Parameters...>(indices, custom, arguments..., tangents...);
    } else {
      auto found =
          call_with_tangents<Callee == CladCallee::member, Parameters...>(indices, custom, arguments..., tangents...);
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

struct NoState {};

/// Makes a rule from a `_pullback`. `ReverseForward` is null if the function itself runs in the forward sweep. `State`
/// is the clad::pullback_state that the two share, or NoState.
template <auto Function, auto Pullback, auto ReverseForward, class State, CladCallee Callee, class R,
          class... Parameters>
struct CladPullback {
  using Indices = std::index_sequence_for<Parameters...>;
  static constexpr bool has_object = Callee == CladCallee::member;

  template <auto Custom>
  static auto with_state(State& state) {
    return [&](auto&&... all) {
      if constexpr (std::is_same_v<State, NoState>) {
        return Custom(std::forward<decltype(all)>(all)...);
      } else {
        return Custom(std::forward<decltype(all)>(all)..., state);
      }
    };
  }

  struct Closure {
    std::tuple<Earlier<Parameters>...> arguments;
    std::tuple<AdjointOf<Parameters>...> adjoints;
    mutable State state{};

    /// The pullback may change what it gets, and may be needed again, so it gets copies.
    template <class... Seed>
    void operator()(const Seed&... seed) const {
      std::tuple<Earlier<Parameters>...> copies = arguments;
      Earlier<State> own_state(state);
      if constexpr (Callee == CladCallee::constructor) {
        R adjoint(seed...);
        run(Indices{}, copies, own_state.get(), std::addressof(adjoint));
      } else {
        run(Indices{}, copies, own_state.get(), seed...);
      }
    }

    template <std::size_t... Index, class... Seed>
    void run(std::index_sequence<Index...>, [[maybe_unused]] std::tuple<Earlier<Parameters>...>& copies,
             State& own_state, Seed... seed) const {
      with_state<Pullback>(own_state)(
          as_written<(has_object && Index == 0), Parameters>(std::get<Index>(copies).get())..., seed...,
          OrBlank<Parameters>(std::get<Index>(copies).get(), std::get<Index>(adjoints)).pointer()...);
    }
  };

  static R forward_sweep([[maybe_unused]] State& state, ObjectOf<Parameters>&... arguments,
                         [[maybe_unused]] AdjointOf<Parameters>... adjoints) {
    if constexpr (std::is_null_pointer_v<decltype(ReverseForward)>) {
      return std::invoke(Function, std::forward<Parameters>(arguments)...);
    } else if constexpr (std::is_void_v<R>) {
      call_with_tangents<has_object, Parameters...>(Indices{}, with_state<ReverseForward>(state), arguments...,
                                                    adjoints...);
    } else {
      return call_with_tangents<has_object, Parameters...>(Indices{}, with_state<ReverseForward>(state), arguments...,
                                                           adjoints...)
          .value;
    }
  }

  static auto primal(Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    Closure closure{{Earlier<Parameters>(arguments)...}, {adjoints...}};
    if constexpr (std::is_void_v<R>) {
      forward_sweep(closure.state, arguments..., adjoints...);
      return closure;
    } else {
      R value = forward_sweep(closure.state, arguments..., adjoints...);
      return std::pair<R, Closure>(std::move(value), std::move(closure));
    }
  }
};

/// The plugin sends each read of a variable that is marked non_differentiable through one of these functions.
EBB_CONSTANT EBB_DETAIL_ANYWHERE inline float without_derivative(float x) { return x; }
EBB_CONSTANT EBB_DETAIL_ANYWHERE inline double without_derivative(double x) { return x; }
EBB_CONSTANT inline long double without_derivative(long double x) { return x; }

}  // namespace ebb::detail

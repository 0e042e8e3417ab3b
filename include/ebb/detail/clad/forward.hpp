// Implements clad::differentiate, which differentiates with respect to one named number.
#pragma once

#include <array>
#include <cmath>
#include <ebb/detail/clad/blanks.hpp>
#include <ebb/detail/clad/custom.hpp>
#include <ebb/detail/clad/integers.hpp>
#include <ebb/forward.hpp>

namespace ebb::detail {

/// Computes the derivative of f along `Order` directions. Each direction has its own tangents, since f may write them.
template <int Order, class Site, class F, class R, class... Parameters>
struct Along {
  using Value = ValueOf<R>;
  using Indices = std::index_sequence_for<Parameters...>;

  struct Base {
    F* f;
    Value* value;  ///< Receives the value of f.
  };
  using Lower = std::conditional_t<Order == 1, Base, Along<Order - 1, Site, F, R, Parameters...>>;

  Lower lower;
  std::tuple<AdjointOf<Parameters>...> tangents;

  Value operator()(Parameters... arguments) { return run(Indices{}, std::forward<Parameters>(arguments)...); }

  template <std::size_t... Index>
  Value run(std::index_sequence<Index...>, Parameters&&... arguments) {
    if constexpr (Order == 1) {
      auto found = JvpCall<F, R(Parameters...)>::template entry<Site>(lower.f, std::forward<Parameters>(arguments)...,
                                                                      tangent<Index, Parameters>()...);
      if constexpr (std::is_floating_point_v<Value>) *lower.value = constant(found.value);
      return std::move(found.tangent);
    } else {
      return JvpCall<Lower, Value(Parameters...)>::template entry<Around<Site, F, Site::named>>(
                 &lower, std::forward<Parameters>(arguments)..., tangent<Index, Parameters>()...)
          .tangent;
    }
  }

  template <std::size_t Index, class Parameter>
  TangentOf<Parameter> tangent() {
    if constexpr (!contains(Site::named, Index)) return nullptr;
    return reinterpret_cast<TangentOf<Parameter>>(std::get<Index>(tangents));
  }

  /// Builds the derivative from `Order` sets of blanks.
  template <class Directions, std::size_t... Index>
  static Along of(F* f, Value* value, Directions* directions, std::index_sequence<Index...>) {
    if constexpr (Order == 1) {
      return {{f, value}, {(*directions)->template get<Index>()...}};
    } else {
      return {Lower::of(f, value, directions + 1, Indices{}), {(*directions)->template get<Index>()...}};
    }
  }
};

/// Gives the addresses of the arguments' own numbers, through the same `get` as Blanks has.
template <class... Parameters>
struct Primals {
  std::tuple<ObjectOf<Parameters>*...> addresses;

  template <std::size_t Index>
  auto get() {
    if constexpr (std::is_pointer_v<std::tuple_element_t<Index, std::tuple<Parameters...>>>) {
      return *std::get<Index>(addresses);
    } else {
      return std::get<Index>(addresses);
    }
  }
};

template <class Holder, class... Input>
void check_not_null(CladInputs<Input...>, Holder& primals) {
  if ((!primals.template get<Input::argument>() || ...))
    fail("the request names entries of an array, but the pointer passed for it is null");
}

template <int Order>
struct CladForward {
  template <class F, class Signature>
  struct Call;

  template <class F, class R, class... Parameters>
  struct Call<F, R(Parameters...)> {
    using Value = ValueOf<R>;
    using Signature = Value(Parameters...);

    template <class Site>
    static Value entry(F* f, Parameters... arguments) {
      Primals<Parameters...> primals{{std::addressof(arguments)...}};
      check_not_null(typename Site::Inputs{}, primals);
      return choose<Site>(typename Site::Inputs{}, std::index_sequence_for<Parameters...>{}, f,
                          std::forward<Parameters>(arguments)...);
    }

    template <class Site, class Input, std::size_t... Index>
    static Value choose([[maybe_unused]] CladInputs<Input> input,
                        [[maybe_unused]] std::index_sequence<Index...> indices, [[maybe_unused]] F* f,
                        Parameters&&... arguments) {
      using Over = OverRealsOf<Site, F, R, Parameters...>;
      if constexpr (!std::is_void_v<typename Input::Slope>) {
        auto slope = Input::Slope::target;
        return CladForward<Order - 1>::template Call<decltype(slope), R(Parameters...)>::template entry<
            typename Input::Slope>(&slope, std::forward<Parameters>(arguments)...);
      } else if constexpr (Over::is_needed) {
        Over over(f, arguments...);
        return as_slope<Value>(Call<Over, typename Over::Signature>::template run<typename Over::OwnSite>(
            input, indices, &over,
            static_cast<typename Over::template Lifted<Index, Parameters>>(std::forward<Parameters>(arguments))...));
      } else {
        return run<typename Site::Written>(input, indices, f, std::forward<Parameters>(arguments)...);
      }
    }

    template <class Site, class Input, std::size_t... Index>
    static Value run(CladInputs<Input>, std::index_sequence<Index...> indices, F* f, Parameters&&... arguments) {
      if constexpr (Order == 1) {
        Blanks<Site::named, Parameters...> direction(arguments...);
        *numbers_of<Input>(direction) = 1;
        Value slope = JvpCall<F, R(Parameters...)>::template entry<Site>(
                          f, std::forward<Parameters>(arguments)...,
                          reinterpret_cast<TangentOf<Parameters>>(direction.template get<Index>())...)
                          .tangent;
        *numbers_of<Input>(direction) = 0;
        direction.call_clean(Thunk<Site, Mode::forward, F, R, Parameters...>::facts().written);
        return slope;
      } else {
        std::array<std::optional<Blanks<Site::named, Parameters...>>, Order> directions;
        for (auto& direction : directions) *numbers_of<Input>(direction.emplace(arguments...)) = 1;
        Value value{};
        return Along<Order, Site, F, R, Parameters...>::of(f, &value, directions.data(),
                                                           indices)(std::forward<Parameters>(arguments)...);
      }
    }
  };
};

}  // namespace ebb::detail

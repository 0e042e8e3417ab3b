// Implements clad::differentiate and clad::hessian, which differentiate with respect to one named number at a time.
#pragma once

#include <array>
#include <cmath>
#include <ebb/detail/clad/blanks.hpp>
#include <ebb/forward.hpp>
#include <ebb/gradient.hpp>
#include <vector>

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
      return run<typename Site::Written>(typename Site::Inputs{}, std::index_sequence_for<Parameters...>{}, f,
                                         std::forward<Parameters>(arguments)...);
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

/// Calls `use(position, number)` for each named number. An integer keeps its position, but is skipped.
template <class Holder, class Use, class... Input>
void for_each_input(CladInputs<Input...>, Holder& holder, const Use& use) {
  std::size_t position = 0;
  const auto visit = [&](auto input) {
    using Each = decltype(input);
    if constexpr (std::is_floating_point_v<typename Each::Number>)
      for (std::size_t i = 0; i < Each::count; ++i) use(position + i, numbers_of<Each>(holder)[i]);
    position += Each::count;
  };
  (visit(Input{}), ...);
}

template <class... Input>
constexpr std::size_t count_of(CladInputs<Input...>) {
  return (Input::count + ... + 0);
}

template <bool OnlyDiagonal>
struct CladHessian {
  template <class F, class Signature>
  struct Call;

  template <class F, class R, class... Parameters>
  struct Call<F, R(Parameters...)> {
    using Value = ValueOf<R>;
    using Signature = void(Parameters..., Value*);

    /// Each row calls f again. So the named numbers are restored before each call, and all calls must give the same
    /// value.
    template <class Site>
    static void entry(F* f, Parameters... arguments, Value* entries) {
      constexpr typename Site::Inputs inputs;
      constexpr std::size_t n = count_of(inputs);
      Primals<Parameters...> primals{{std::addressof(arguments)...}};
      check_not_null(inputs, primals);
      if (!entries) fail("clad::hessian needs room for its result, but the pointer passed for it is null");
      std::vector<long double> point(n);
      for_each_input(inputs, primals, [&](std::size_t i, auto& number) { point[i] = number; });
      Value first{};
      for (std::size_t row = 0; row < n; ++row) {
        for_each_input(inputs, primals, [&](std::size_t i, auto& number) {
          if (number != point[i] && !std::isnan(point[i])) number = point[i];
        });
        const Value value = fill_row<typename Site::Written>(inputs, std::index_sequence_for<Parameters...>{}, row, f,
                                                             arguments..., entries + (OnlyDiagonal ? row : row * n));
        if (row == 0) first = value;
        if (value != first && !(std::isnan(value) && std::isnan(first)))
          fail(
              "clad::hessian calls the function once for each row, and it gave two different values; it must not "
              "carry state from one call to the next");
      }
    }

    template <class Site, class Inputs, std::size_t... Index>
    static Value fill_row(Inputs inputs, std::index_sequence<Index...> indices, std::size_t row, F* f,
                          ObjectOf<Parameters>&... arguments, Value* entries) {
      constexpr int order = OnlyDiagonal ? 2 : 1;
      using Slope = Along<order, Site, F, R, Parameters...>;
      std::array<std::optional<Blanks<Site::named, Parameters...>>, order> directions;
      for (auto& direction : directions)
        for_each_input(inputs, direction.emplace(arguments...), [&](std::size_t i, auto& seed) { seed = i == row; });
      Value value{};
      Slope slope = Slope::of(f, &value, directions.data(), indices);
      if constexpr (OnlyDiagonal) {
        *entries = slope(pass<Parameters>(std::addressof(arguments))...);
      } else {
        Blanks<Site::named, Parameters...> adjoints(arguments...);
        GradientCall<Slope, Value(Parameters...)>::template entry<Around<Site, F, Site::named>>(
            &slope, pass<Parameters>(std::addressof(arguments))..., adjoints.template get<Index>()...);
        for_each_input(inputs, adjoints, [&](std::size_t column, auto& entry) { entries[column] += entry; });
      }
      return value;
    }
  };
};

}  // namespace ebb::detail

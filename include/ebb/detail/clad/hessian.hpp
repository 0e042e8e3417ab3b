// Implements clad::hessian, one row at a time.
#pragma once

#include <ebb/detail/clad/forward.hpp>
#include <ebb/detail/clad/parts.hpp>
#include <optional>
#include <vector>

namespace ebb::detail {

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
    using Indices = std::index_sequence_for<Parameters...>;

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
      std::optional<Value> first;
      for (std::size_t row = 0; row < n; ++row) {
        for_each_input(inputs, primals, [&](std::size_t i, auto& number) {
          if (number != point[i] && !std::isnan(point[i])) number = point[i];
        });
        Value* own_entries = entries + (OnlyDiagonal ? row : row * n);
        if (fill_custom_row(inputs, row, arguments..., own_entries)) continue;
        const Value value = fill_row<typename Site::Written>(inputs, Indices{}, row, f, arguments..., own_entries);
        if (!first) first = value;
        if (value != *first && !(std::isnan(value) && std::isnan(*first)))
          fail(
              "clad::hessian calls the function once for each row, and it gave two different values; it must not "
              "carry state from one call to the next");
      }
    }

    /// If a custom derivative gives the slope in the row's input, the row is its gradient. Returns whether one does.
    template <class... Input>
    static bool fill_custom_row(CladInputs<Input...> inputs, std::size_t row, ObjectOf<Parameters>&... arguments,
                                Value* entries) {
      std::size_t position = 0;
      return ((std::exchange(position, position + Input::count) == row &&
               fill_from<typename Input::Slope>(inputs, Indices{}, row, arguments..., entries)) ||
              ...);
    }

    template <class Site, class Inputs, std::size_t... Index>
    static bool fill_from([[maybe_unused]] Inputs inputs, std::index_sequence<Index...>,
                          [[maybe_unused]] std::size_t row, [[maybe_unused]] ObjectOf<Parameters>&... arguments,
                          [[maybe_unused]] Value* entries) {
      if constexpr (!std::is_void_v<Site>) {
        Blanks<Site::named, Parameters...> adjoints(arguments...);
        if constexpr (auto slope = Site::target; Site::has_custom) {
          call_custom<Site, void>(slope, pass<Parameters>(std::addressof(arguments))...,
                                  adjoints.template get<Index>()...);
        } else {
          GradientCall<decltype(slope), R(Parameters...)>::template entry<typename Site::Written>(
              &slope, pass<Parameters>(std::addressof(arguments))..., adjoints.template get<Index>()...);
        }
        for_each_input(inputs, adjoints, [&](std::size_t column, auto& entry) {
          if (!OnlyDiagonal) entries[column] += entry;
          if (OnlyDiagonal && column == row) *entries = entry;
        });
      }
      return !std::is_void_v<Site>;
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

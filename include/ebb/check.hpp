// Compares a derivative with finite differences.
#pragma once

#include <ebb/detail/objects/trial.hpp>
#include <ebb/forward.hpp>
#include <ebb/split.hpp>
#include <functional>
#include <string>

namespace ebb {

/// The result of `check_gradient` or `check_jvp`. It converts to true if every entry agrees with finite differences.
struct Check {
  struct Disagreement {
    std::size_t argument;  ///< The position of the argument, counting from zero.
    std::size_t entry;     ///< The index among the argument's numbers, in the order of its members and elements.
    double derivative;
    double finite_difference;
  };

  std::size_t entries = 0;  ///< The number of entries that were compared.
  std::vector<Disagreement> disagreements;

  explicit operator bool() const { return disagreements.empty(); }
  /// Returns a report with one line for each disagreement, or one line that says there is none.
  [[nodiscard]] std::string text() const;
};

namespace detail {

/// Compares a derivative with finite differences at `point`. `outputs` calls the function, and `slope(i)` returns the
/// derivative of the outputs' weighted sum with respect to input i.
Check compare_with_differences(const Numbers& point, const std::function<Numbers(const Numbers&)>& outputs,
                               const std::function<long double(std::size_t)>& slope);

template <Mode TheMode, class F, class Signature>
class Checker;

template <Mode TheMode, class F, class R, class... Parameters>
class Checker<TheMode, F, R(Parameters...)> {
 public:
  using Derived = std::conditional_t<TheMode == Mode::forward, DerivativeOf<JvpCall, R(Parameters...), F>,
                                     DerivativeOf<SplitCall, R(Parameters...), F>>;

  template <class Site>
  static Facts facts() {
    return Thunk<Site, TheMode, F, R, Parameters...>::facts();
  }

  Checker(F f, Derived derivative, Facts facts) : f_(std::move(f)), derivative_(std::move(derivative)), facts_(facts) {}

  Check operator()(typename Trial<Parameters>::Given... arguments) const {
    return run(std::index_sequence_for<Parameters...>{}, arguments...);
  }

 private:
  Position position(std::size_t index, Numbers& inputs) const {
    return {index, contains(facts_.named, index), contains(facts_.written, index), &inputs};
  }

  template <std::size_t... Index>
  Check run(std::index_sequence<Index...>, typename Trial<Parameters>::Given&... arguments) const {
    Numbers point;
    (Trial<Parameters>::list(position(Index, point), arguments), ...);
    const auto at = [&](const Numbers& values, const auto& use) {
      Numbers source = values;
      std::tuple<Trial<Parameters>...> trials{Trial<Parameters>(position(Index, source), arguments)...};
      Linker all;
      (std::get<Index>(trials).add_to(all), ...);
      (std::get<Index>(trials).connect_to(all), ...);
      return std::apply(use, trials);
    };
    const auto outputs = [&](const Numbers& values) {
      return at(values, [&](auto&... trials) { return plain(trials...); });
    };
    if constexpr (TheMode == Mode::forward) {
      return compare_with_differences(point, outputs, [&](std::size_t input) {
        return at(point, [&](auto&... trials) { return weighted_sum(forward(point[input], trials...)); });
      });
    } else {
      const Numbers gradient = at(point, [&](auto&... trials) { return reverse(trials...); });
      return compare_with_differences(point, outputs, [&](std::size_t input) { return gradient[input].value; });
    }
  }

  Numbers plain(Trial<Parameters>&... trials) const {
    Numbers outputs;
    if constexpr (std::is_void_v<R>) {
      std::invoke(f_, trials.argument()...);
    } else {
      const ValueOf<R> value = std::invoke(f_, trials.argument()...);
      append_numbers(outputs, value, value);
    }
    (trials.append_outputs(outputs, false), ...);
    return outputs;
  }

  Numbers forward(const Number& input, Trial<Parameters>&... trials) const {
    Numbers tangents;
    (trials.set_direction(input), ...);
    if constexpr (std::is_void_v<R>) {
      derivative_(trials.argument()..., trials.template companion<TangentOf<Parameters>>()...);
    } else {
      const auto [value, tangent] =
          derivative_(trials.argument()..., trials.template companion<TangentOf<Parameters>>()...);
      append_numbers(tangents, value, tangent);
    }
    (trials.append_outputs(tangents, true), ...);
    return tangents;
  }

  Numbers reverse(Trial<Parameters>&... trials) const {
    auto returned = derivative_(trials.argument()..., trials.template companion<AdjointOf<Parameters>>()...);
    std::size_t seeded = 0;
    if constexpr (!std::is_void_v<R>) set_weights(returned.value, returned.value, seeded);
    (trials.seed_outputs(seeded), ...);
    if constexpr (std::is_void_v<R>) {
      returned.propagate();
    } else {
      returned.context.propagate(returned.value);
    }
    Numbers gradient;
    (trials.append_adjoints(gradient), ...);
    return gradient;
  }

  mutable F f_;
  Derived derivative_;
  Facts facts_;
};

template <Mode TheMode, class Chosen, class Site, class F>
Checker<TheMode, F, SignatureOf<Chosen, F>> make_checker([[maybe_unused]] F f) {
  using Made [[maybe_unused]] = Checker<TheMode, F, SignatureOf<Chosen, F>>;
  if constexpr (std::is_same_v<Site, Unresolved>) {
    unresolved<Site>();
  } else if constexpr (TheMode == Mode::forward) {
    return {f, make_derivative<JvpCall, Chosen, Site>(f), Made::template facts<Site>()};
  } else {
    return {f, make_derivative<SplitCall, Chosen, Site>(f), Made::template facts<Site>()};
  }
}

}  // namespace detail

/// `check_gradient(f, names)(arguments...)` compares reverse mode with finite differences at one point.
/// Where f takes a pointer to numbers, give a container, an array, or `{pointer, size}`.
template <class Signature = void, class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
detail::Checker<detail::Mode::split, F, detail::SignatureOf<Signature, F>> check_gradient(F f, detail::Names = {}) {
  return detail::make_checker<detail::Mode::split, Signature, Site>(std::move(f));
}

/// `check_jvp(f, names)(arguments...)` compares forward mode with finite differences at one point.
/// Where f takes a pointer to numbers, give a container, an array, or `{pointer, size}`.
template <class Signature = void, class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
detail::Checker<detail::Mode::forward, F, detail::SignatureOf<Signature, F>> check_jvp(F f, detail::Names = {}) {
  return detail::make_checker<detail::Mode::forward, Signature, Site>(std::move(f));
}

}  // namespace ebb

// Forward mode: `ebb::jvp` and `ebb::differentiate`.
#pragma once

#include <algorithm>
#include <ebb/detail/requests/request.hpp>
#include <ebb/detail/requests/result.hpp>

namespace ebb {

/// The result of a `jvp` call: the function's value and its directional derivative.
template <class T>
struct ValueAndTangent {
  T value;
  T tangent;
};

namespace detail {

template <class F, class Signature>
struct JvpCall;

template <class F, class R, class... Parameters>
struct JvpCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::forward;
  using Value = ValueOf<R>;
  using Returned = std::conditional_t<std::is_void_v<Value>, void, ValueAndTangent<Value>>;
  using Signature = Returned(Parameters..., TangentOf<Parameters>...);

  template <class Site>
  static Returned entry(F* f, Parameters... arguments, TangentOf<Parameters>... tangents) {
    using Request = Thunk<Site, mode, F, R, Parameters...>;
    const auto call = [f](auto... bounds) -> Returned {
      Arena arena;
      (bounds.load_tangent(arena), ...);
      if constexpr (std::is_void_v<Value>) {
        Request::template run<void>(arena, nullptr, f, bounds...);
        (bounds.store_tangent(arena), ...);
      } else {
        alignas(Value) char zeros[sizeof(Value)] = {};
        Result<Value> result(Request::facts(), sizeof...(Parameters), zeros);
        Request::template run<void>(arena, nullptr, f, bounds..., result);
        Value& value = result.get();
        (bounds.store_tangent(arena), ...);
        // A plain number bypasses Zeros, which takes the result's address and would so stop an outer derivative from
        // keeping the number in a register.
        if constexpr (std::is_floating_point_v<Value>) {
          return {value, result.locator().of(arena, &value)};
        } else {
          Value tangent = std::move(Zeros<Value>(value).get());
          for_each_number(result.subject(), tangent, value,
                          [&](auto& out, auto& number) { out = result.locator().of(arena, &number); });
          return {std::move(value), std::move(tangent)};
        }
      }
    };
    return with_bound<Parameters...>(std::index_sequence_for<Parameters...>{}, Request::facts(), call, arguments...,
                                     tangents...);
  }
};

template <class F, class Signature>
struct DifferentiateCall;

template <class F, class R, class... Parameters>
struct DifferentiateCall<F, R(Parameters...)> {
  using Signature = ValueOf<R>(Parameters...);

  template <class Parameter>
  static constexpr bool is_number = std::is_floating_point_v<ValueOf<Parameter>>;

  /// Supplies one argument's tangent, which is 1 for the named number and null for every other argument.
  template <class Parameter>
  struct Direction {
    std::conditional_t<is_number<Parameter>, ValueOf<Parameter>, int> one = 1;

    TangentOf<Parameter> tangent([[maybe_unused]] bool named) {
      if constexpr (is_number<Parameter>) return named ? &one : nullptr;
      return nullptr;
    }
  };

  template <class Site, std::size_t... Index>
  static ValueOf<R> along(std::index_sequence<Index...>, F* f, Parameters&&... arguments) {
    constexpr ArgumentSet numbers = ((ArgumentSet{is_number<Parameters>} << Index) | ... | 0);
    constexpr ArgumentSet named = Site::named == all_arguments ? numbers : Site::named;
    static_assert(named != 0 && (named & (named - 1)) == 0 && (named & numbers) != 0,
                  "ebb::differentiate needs the name of exactly one floating-point argument; for others, use ebb::jvp");
    return JvpCall<F, R(Parameters...)>::template entry<Site>(
               f, std::forward<Parameters>(arguments)..., Direction<Parameters>{}.tangent(contains(named, Index))...)
        .tangent;
  }

  template <class Site>
  static ValueOf<R> entry(F* f, Parameters... arguments) {
    static_assert(!std::is_void_v<R>, "ebb::differentiate needs a function that returns something; use ebb::jvp");
    return along<Site>(std::index_sequence_for<Parameters...>{}, f, std::forward<Parameters>(arguments)...);
  }
};

/// The order is limited because the generated code at least doubles with each order.
inline constexpr int highest_order = 8;

template <int Order>
struct HigherOrder {
  template <class F, class Signature>
  struct Call;

  template <class F, class R, class... Parameters>
  struct Call<F, R(Parameters...)> {
    using Signature = ValueOf<R>(Parameters...);

    template <class Site>
    struct Lower {
      F* f;

      ValueOf<R> operator()(Parameters... arguments) const {
        return HigherOrder<Order - 1>::template Call<F, R(Parameters...)>::template entry<Site>(
            f, std::forward<Parameters>(arguments)...);
      }
    };

    template <class Site>
    static ValueOf<R> entry(F* f, Parameters... arguments) {
      if constexpr (Order == 1) {
        return DifferentiateCall<F, R(Parameters...)>::template entry<Site>(f, std::forward<Parameters>(arguments)...);
      } else {
        Lower<Site> lower{f};
        return DifferentiateCall<Lower<Site>, Signature>::template entry<Around<Site, F, Site::named>>(
            &lower, std::forward<Parameters>(arguments)...);
      }
    }
  };
};

}  // namespace detail

/// `jvp(f, names)(arguments..., tangents...)` returns the value of f and its directional derivative. There is one
/// pointer to a tangent for each argument.
EBB_DETAIL_REQUEST(, detail, jvp, DerivativeOf, JvpCall)

/// `differentiate<order>(f, name)(arguments...)` returns the derivative of f with respect to one floating-point
/// argument. The order is from 1 to 8, and f must return a value.
template <int Order = 1, class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
detail::DerivativeOf<detail::DifferentiateCall, void, F> differentiate(F f, detail::Names = {}) {
  static_assert(Order >= 1 && Order <= detail::highest_order, "ebb::differentiate takes an order from 1 to 8");
  return detail::make_derivative<detail::HigherOrder<std::clamp(Order, 1, detail::highest_order)>::template Call, void,
                                 Site>(std::move(f));
}

}  // namespace ebb

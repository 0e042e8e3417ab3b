// Reverse mode in one call: `ebb::gradient`.
#pragma once

#include <ebb/detail/requests/request.hpp>
#include <functional>

namespace ebb {
namespace detail {

template <class F, class Signature>
struct GradientCall;

template <class F, class R, class... Parameters>
struct GradientCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::gradient;
  using Value = ValueOf<R>;
  using Signature = Value(Parameters..., AdjointOf<Parameters>...);

  template <class Site>
  static Value entry(F* f, Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    static_assert(std::is_floating_point_v<Value> || std::is_void_v<Value>,
                  "ebb::gradient needs a function that returns a floating-point number or void; use ebb::split");
    using Request = Thunk<Site, mode, F, R, Parameters...>;
    const auto call = [f](auto... bounds) {
      Arena arena;
      Pairings pairings;
      (bounds.pair_adjoint(pairings), ...);
      if constexpr (std::is_void_v<Value>) {
        Request::template run<void>(arena, &pairings, f, bounds...);
        pairings.each(&Pairing::after_propagate, arena);
      } else {
        const Value value = Request::template run<Value>(arena, &pairings, f, bounds...);
        pairings.each(&Pairing::after_propagate, arena);
        return value;
      }
    };
    return with_bound<Parameters...>(std::index_sequence_for<Parameters...>{}, Request::facts(), call, arguments...,
                                     adjoints...);
  }
};

}  // namespace detail

/// `gradient(f, names)(arguments..., adjoints...)` returns the value of f and adds its gradient to the adjoints. There
/// is one pointer to an adjoint for each argument. f must return a floating-point number or void.
EBB_DETAIL_REQUEST(, detail, gradient, DerivativeOf, GradientCall)

/// A std::function that can hold the gradient of any callable with this signature.
template <class Signature>
class Gradient : public std::function<typename detail::GradientCall<void, Signature>::Signature> {
 public:
  using std::function<typename detail::GradientCall<void, Signature>::Signature>::function;
};

}  // namespace ebb

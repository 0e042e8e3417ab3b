// Implements clad::estimate_error, which adds up a model of the rounding error over the values of all variables.
#pragma once

#include <cfloat>
#include <ebb/detail/clad/parts.hpp>
#include <ebb/rounding.hpp>

namespace ebb::detail {

template <class F, class Signature>
struct CladErrorCall;

template <class F, class R, class... Parameters>
struct CladErrorCall<F, R(Parameters...)> {
  static constexpr Mode mode = Mode::gradient;
  using Signature = double(Parameters..., AdjointOf<Parameters>...);

  template <class Site>
  static double entry(F* f, Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    RoundingLog log(&model<Site>);
    CladGradientCall<F, R(Parameters...)>::template run<Carrying<typename Site::Written, Carried::errors>>(
        typename Site::Inputs{}, std::index_sequence_for<Parameters...>{}, f, std::forward<Parameters>(arguments)...,
        adjoints...);
    return log.modelled_error();
  }

  /// Clad's own model takes every variable to be a float.
  template <class Site>
  static double model(double adjoint, double value, [[maybe_unused]] const char* name) {
    if constexpr (Site::has_custom) {
      return Site::custom(adjoint, value, name);
    } else {
      return rounding_sensitivity(adjoint, value) * FLT_EPSILON;
    }
  }
};

}  // namespace ebb::detail

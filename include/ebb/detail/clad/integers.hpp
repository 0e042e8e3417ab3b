// Clad differentiates with respect to integers, and differentiates functions that return one. Ebb does that by reading
// the same formula over the real numbers: see src/prepare/integers.hpp.
#pragma once

#include <array>
#include <cmath>
#include <ebb/detail/requests/thunk.hpp>

namespace ebb::detail {

// The plugin replaces the calls of these three functions.
extern "C" {
/// Asks for the caller's integers to be lifted. With `is_required`, it is an error if one of them cannot be.
inline void ebb_lift_integers(bool /*is_required*/) noexcept {}
/// Returns `exact`, which stands for `real`.
inline long ebb_integer_input(long exact, double /*real*/) noexcept { return exact; }
inline double ebb_integer_result(long exact) noexcept { return static_cast<double>(exact); }
}

template <class T>
inline constexpr bool is_whole_number = std::is_integral_v<ValueOf<T>> && !std::is_same_v<ValueOf<T>, bool>;

/// Converts a slope to the type that Clad gives it. An integer is truncated, though not for a rounding error.
template <class T, class Real>
T as_slope(Real slope) {
  if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<long>(slope * (1 + 0x1p-40)));
  } else {
    return slope;
  }
}

template <class Site, class F, class Signature, class Indices>
struct OverReals;

/// The user's function, with a double in the place of its integer result and of each named integer.
template <class Site, class F, class R, class... Parameters, std::size_t... Index>
struct OverReals<Site, F, R(Parameters...), std::index_sequence<Index...>> {
  template <std::size_t At, class Parameter>
  static constexpr bool is_lifted = is_whole_number<Parameter> && contains(Site::named, At) &&
                                    (!std::is_reference_v<Parameter> || std::is_const_v<ObjectOf<Parameter>>);
  template <std::size_t At, class Parameter>
  using Lifted = std::conditional_t<is_lifted<At, Parameter>, double, Parameter>;

  static constexpr bool is_needed = is_whole_number<R> || (is_lifted<Index, Parameters> || ...);
  using Result = std::conditional_t<is_whole_number<R>, double, R>;
  using Signature = Result(Lifted<Index, Parameters>...);
  using OwnSite = Around<typename Site::Written, F, Site::named>;

  explicit OverReals(const F* function, const ObjectOf<Parameters>&... arguments)
      : f(function ? *function : F{}), exact{integer_in(arguments)...} {}

  Result operator()(Lifted<Index, Parameters>... arguments) {
    ebb_lift_integers(Site::has_list);
    if constexpr (is_whole_number<R>) {
      return ebb_integer_result(call_written<Site>(f, original<Index, Parameters>(arguments)...));
    } else {
      return call_written<Site>(f, original<Index, Parameters>(arguments)...);
    }
  }

  template <class T>
  static long integer_in([[maybe_unused]] const T& argument) {
    if constexpr (is_whole_number<T>) return static_cast<long>(argument);
    return 0;
  }

  template <std::size_t At, class Parameter>
  decltype(auto) original(ObjectOf<Lifted<At, Parameter>>& argument) const {
    if constexpr (is_lifted<At, Parameter>) {
      return static_cast<ValueOf<Parameter>>(ebb_integer_input(exact[At], argument));
    } else {
      return std::forward<Parameter>(argument);
    }
  }

  F f;
  std::array<long, sizeof...(Parameters)> exact;
};

template <class Site, class F, class R, class... Parameters>
using OverRealsOf = OverReals<Site, F, R(Parameters...), std::index_sequence_for<Parameters...>>;

/// Stands for the adjoint of an integer while a gradient runs, and then adds to it.
template <class Integer>
class RealAdjoint {
 public:
  RealAdjoint(Integer* given) : given_(given) {}
  RealAdjoint(const RealAdjoint&) = delete;
  RealAdjoint& operator=(const RealAdjoint&) = delete;
  ~RealAdjoint() {
    if (given_ && real_ != 0 && std::isfinite(real_)) *given_ += as_slope<Integer>(real_);
  }

  operator double*() { return &real_; }

 private:
  Integer* given_;
  double real_ = 0;
};

}  // namespace ebb::detail

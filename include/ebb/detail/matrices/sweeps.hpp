// The sweeps from which matrices are put together, for a function of one flat array.
#pragma once

#include <climits>
#include <ebb/detail/matrices/repetition.hpp>
#include <ebb/forward.hpp>
#include <ebb/gradient.hpp>

namespace ebb::detail {

/// A number of inputs or outputs, from any type of integer.
class Dimension {
 public:
  template <class Integer, class = std::enable_if_t<std::is_integral_v<Integer> || std::is_enum_v<Integer>>>
  Dimension(Integer count) : count_(static_cast<std::size_t>(count)) {
    if (count_ > INT_MAX) fail("the sizes of a Jacobian or a Hessian must lie between 0 and 2147483647");
  }

  operator std::size_t() const { return count_; }

 private:
  std::size_t count_;
};

/// Wraps a callable that writes its outputs to an array.
template <class Site, class F>
struct AsResidual {
  mutable F f;

  void operator()(const double* x, double* y) const { static_cast<void>(call_written<Site>(f, x, y)); }
};

/// Wraps a callable that returns a number.
template <class Site, class F>
struct AsObjective {
  mutable F f;

  double operator()(const double* x) const { return call_written<Site>(f, x); }
};

template <class Site, class F>
using AroundAll = Around<Site, F, all_arguments>;

/// One sweep of a void function of arrays. `lanes()` numbers lie in the place of each tangent or adjoint.
template <class Site, Mode TheMode, unsigned Wanted, class G, class... Arrays>
struct WideSweep {
  using Wide = Carrying<Site, Carried::lanes_or_number, Wanted>;

  static std::size_t lanes() { return Thunk<Wide, TheMode, G, void, Arrays...>::lanes(); }
  static const char* place() { return Thunk<Wide, TheMode, G, void, Arrays...>::facts().place; }

  static void run(G& g, Arrays... arrays, AdjointOf<Arrays>... companions) {
    using Call =
        std::conditional_t<TheMode == Mode::forward, JvpCall<G, void(Arrays...)>, GradientCall<G, void(Arrays...)>>;
    Call::template entry<Wide>(&g, arrays..., companions...);
  }
};

/// Eight lanes hold the colours of a five-point stencil. Reverse mode serves few outputs.
template <class Site, class G>
using ForwardSweep = WideSweep<Site, Mode::forward, 8, G, const double*, double*>;
template <class Site, class G>
using ReverseSweep = WideSweep<Site, Mode::gradient, 4, G, const double*, double*>;

/// The assumed cost of a reverse sweep, measured in forward sweeps.
inline constexpr std::size_t reverse_cost = 2;

inline std::size_t sweeps_for(std::size_t directions, std::size_t lanes) { return (directions + lanes - 1) / lanes; }

/// Runs `g` with sets of inputs in place of tangents; see abi/pattern.hpp.
template <class Site, class G>
void pattern_sweep(G& g, Arena& arena, const double* x, double* y, const double* x_sets, double* y_sets) {
  using Request = Thunk<Carrying<Site, Carried::pattern>, Mode::forward, G, void, const double*, double*>;
  const auto call = [&](auto... bounds) { Request::template run<void>(arena, nullptr, &g, bounds...); };
  with_bound<const double*, double*>(std::index_sequence<0, 1>{}, Request::facts(), call, x, y, x_sets, y_sets);
}

template <class Site, class G>
struct SecondOrder {
  /// Computes the directional derivative of g at x along v.
  struct Slope {
    /// This tag stops the plugin from testing g's value for pending traps, which would keep all the code that computes
    /// that value.
    struct CallerIgnoresValue;

    G* g;

    double operator()(const double* x, const double* v) const {
      if (!v) fail("a direction is missing");  // After this test, no loop needs to test v.
      return JvpCall<G, double(const double*)>::template entry<Site>(g, x, v).tangent;
    }
  };

  using OfSlope = Around<Site, G, 1>;

  template <Mode TheMode>
  static const char* place() {
    return Thunk<OfSlope, TheMode, Slope, double, const double*, const double*>::facts().place;
  }

  /// Adds H v to `product`.
  static void add_product(G& g, const double* x, const double* v, double* product) {
    Slope slope{&g};
    GradientCall<Slope, double(const double*, const double*)>::template entry<OfSlope>(&slope, x, v, product, nullptr);
  }

  /// Returns v' H v, by forward mode over forward mode, so with no tape.
  static double curvature(G& g, const double* x, const double* v) {
    Slope slope{&g};
    return JvpCall<Slope, double(const double*, const double*)>::template entry<OfSlope>(&slope, x, v, v, nullptr)
        .tangent;
  }
};

}  // namespace ebb::detail

// Makes a cost function for the Ceres solver from a residual that is written for plain doubles.
#pragma once

#include <ceres/sized_cost_function.h>

#include <array>
#include <cstdint>
#include <ebb/ebb.hpp>

namespace ebb {
namespace detail {

/// Returns the smallest power of two that is at least `directions`, but no more than `most`.
constexpr unsigned lanes_for(int directions, int most) {
  return most > 1 && directions <= most / 2 ? lanes_for(directions, most / 2) : most;
}

/// Returns whether floating-point traps are on. `feenableexcept` also clears the masks in the x87 unit's control word,
/// which is quick to read.
inline bool has_traps() {
  constexpr std::uint16_t masks = 0x3f;
  std::uint16_t word = 0;
  asm volatile("fnstcw %0" : "=m"(word));
  return (word & masks) != masks;
}

template <class Site, class F, int Residuals, int... Sizes>
class CeresCost final : public ceres::SizedCostFunction<Residuals, Sizes...> {
 public:
  CeresCost(F f, int residuals) : f_(std::move(f)) {
    if (residuals <= 0 || (!is_dynamic && residuals != Residuals))
      fail("ebb::ceres_cost: give a positive number of residuals, as its second argument if ceres::DYNAMIC is used");
    this->set_num_residuals(residuals);
  }

  bool Evaluate(const double* const* blocks, double* residuals, double** jacobians) const override {
    const auto run = [&] {
      return evaluate(std::make_index_sequence<sizeof...(Sizes)>{}, blocks, residuals, jacobians);
    };
    if (!jacobians || !has_traps()) return run();
    // The plain call raises the function's own traps, and the derivative runs without any.
    if (!Evaluate(blocks, residuals, nullptr)) return false;
    std::pair task(&run, false);
    support::call_without_traps(
        [](void* pack) {
          auto& [work, is_valid] = *static_cast<decltype(task)*>(pack);
          is_valid = (*work)();
          return 0;
        },
        &task);
    return task.second;
  }

 private:
  template <int>
  using Block = const double*;

  struct Residual {
    /// This tag tells the plugin that `Evaluate` turns traps off. The plugin then omits its own code for that, through
    /// which the local arrays would escape.
    struct CallerMasksTraps;

    const F* f;
    bool is_valid = true;

    void operator()(Block<Sizes>... blocks, double* residuals) {
      if constexpr (std::is_void_v<decltype(call_written<Site>(*f, blocks..., residuals))>) {
        call_written<Site>(*f, blocks..., residuals);
      } else {
        is_valid = call_written<Site>(*f, blocks..., residuals);
      }
    }
  };

  static constexpr bool is_dynamic = Residuals == ceres::DYNAMIC;
  static constexpr std::array<int, sizeof...(Sizes)> sizes{Sizes...};
  static constexpr int inputs = (Sizes + ...);
  static constexpr bool reverses = !is_dynamic && static_cast<int>(reverse_cost) * Residuals < inputs;
  static constexpr unsigned most_lanes = reverses ? lanes_for(Residuals, 4) : lanes_for(inputs, 8);
  using Sweep = WideSweep<AroundAll<Site, F>, reverses ? Mode::gradient : Mode::forward, most_lanes, Residual,
                          Block<Sizes>..., double*>;

  /// The index of each parameter block's first entry among all the inputs.
  static constexpr auto starts = [] {
    std::array<int, sizeof...(Sizes)> sums{};
    for (std::size_t block = 1; block < sums.size(); ++block) sums[block] = sums[block - 1] + sizes[block - 1];
    return sums;
  }();

  [[nodiscard]] int outputs() const { return is_dynamic ? this->num_residuals() : Residuals; }

  template <unsigned Lanes>
  [[nodiscard]] auto zero_outputs() const {
    if constexpr (is_dynamic) {
      return std::vector<double>(outputs() * Lanes);
    } else {
      return std::array<double, Residuals * Lanes>{};
    }
  }

  template <std::size_t... Index>
  bool evaluate(std::index_sequence<Index...>, const double* const* blocks, double* residuals,
                double** jacobians) const {
    Residual residual{&f_};
    if (!jacobians) {
      std::fill_n(residuals, outputs(), 0);
      residual(blocks[Index]..., residuals);
      return residual.is_valid;
    }
    // With every array local, the optimiser sees that none overlap, and keeps short ones in registers.
    std::array<double, inputs> x;
    (std::copy_n(blocks[Index], Sizes, &x[starts[Index]]), ...);
    const int lanes = static_cast<int>(Sweep::lanes());
    const int seeded = reverses ? outputs() : inputs;
    Drift drift;
    for (int first = 0; first < seeded && residual.is_valid; first += lanes) {
      const int count = std::min(lanes, seeded - first);
      std::array<double, inputs * most_lanes> dx{};
      auto y = zero_outputs<1>();
      auto dy = zero_outputs<most_lanes>();
      for (int lane = 0; lane < count; ++lane) (reverses ? dy.data() : dx.data())[((first + lane) * lanes) + lane] = 1;
      Sweep::run(residual, &x[starts[Index]]..., y.data(), &dx[starts[Index] * lanes]..., dy.data());
      if (first == 0) std::copy(y.begin(), y.end(), residuals);
      if (first > 0) drift.add(residuals, y.data(), y.size());
      (copy_out<Sizes>(jacobians[Index], reverses ? &dx[starts[Index] * lanes] : dy.data(),
                       reverses ? first : first - starts[Index], count, lanes),
       ...);
    }
    const auto terms = [&](std::size_t i) {
      return ((jacobians[Index] ? terms_of(jacobians[Index] + (i * Sizes), blocks[Index], Sizes) : 0) + ...);
    };
    if (seeded > lanes && residual.is_valid) drift.require_none(Sweep::place(), terms);
    return residual.is_valid;
  }

  /// Copies one sweep's results into a block's Jacobian. The lanes of `found` hold the rows from `first` on, or in
  /// forward mode the columns.
  template <int Size>
  void copy_out(double* jacobian, const double* found, int first, int count, int lanes) const {
    if (!jacobian) return;
    for (int lane = 0; lane < count; ++lane) {
      const int seeded = first + lane;
      if constexpr (reverses) {
        for (int j = 0; j < Size; ++j) jacobian[(seeded * Size) + j] = found[(j * lanes) + lane];
      } else if (seeded >= 0 && seeded < Size) {
        for (int i = 0; i < outputs(); ++i) jacobian[(i * Size) + seeded] = found[(i * lanes) + lane];
      }
    }
  }

  F f_;
};

}  // namespace detail

/// Returns a new cost function, to be used in place of `new ceres::AutoDiffCostFunction<F, Residuals, Sizes...>`. `f`
/// takes a `const double*` for each block, then `double* residuals`, and returns whether it succeeded, or nothing. If
/// `Residuals` is ceres::DYNAMIC, pass their number as the second argument.
template <int Residuals, int... Sizes, class F, class Site = detail::Unresolved>
EBB_DETAIL_MARK(request)
[[nodiscard]] ceres::CostFunction* ceres_cost(F f, int residuals = Residuals) {
  if constexpr (std::is_same_v<Site, detail::Unresolved>) {
    detail::unresolved<Site>(F(std::move(f)), residuals);
  } else {
    return new detail::CeresCost<Site, F, Residuals, Sizes...>(std::move(f), residuals);
  }
}

}  // namespace ebb

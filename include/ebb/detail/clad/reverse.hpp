// Implements Clad's vector mode and clad::jacobian. Both use reverse mode, so that the function runs only once.
#pragma once

#include <clad/Differentiator/Matrix.h>

#include <array>
#include <ebb/detail/clad/blanks.hpp>
#include <ebb/gradient.hpp>
#include <ebb/split.hpp>

namespace ebb::detail {

/// The type that a parameter is, refers to or points to.
template <class Parameter>
using EntryOf = std::remove_cv_t<
    std::conditional_t<std::is_pointer_v<Parameter>, std::remove_pointer_t<Parameter>, ObjectOf<Parameter>>>;

template <class Parameter>
inline constexpr bool is_array_of_numbers =
    std::is_pointer_v<Parameter> && std::is_floating_point_v<EntryOf<Parameter>>;

template <class F, class Signature>
struct CladVectorCall;

template <class F, class R, class... Parameters>
struct CladVectorCall<F, R(Parameters...)> {
  template <class Parameter>
  using Slot =
      std::conditional_t<is_array_of_numbers<Parameter>, clad::array_ref<EntryOf<Parameter>>, AdjointOf<Parameter>>;
  using Signature = void(Parameters..., Slot<Parameters>...);

  template <class Site>
  static void entry(F* f, Parameters... arguments, Slot<Parameters>... results) {
    run<typename Site::Written>(std::index_sequence_for<Parameters...>{}, f, std::forward<Parameters>(arguments)...,
                                results...);
  }

  template <class Site, std::size_t... Index>
  static void run(std::index_sequence<Index...>, F* f, Parameters&&... arguments, Slot<Parameters>... results) {
    Blanks<Site::named, Parameters...> adjoints(arguments...);
    GradientCall<F, R(Parameters...)>::template entry<Site>(f, std::forward<Parameters>(arguments)...,
                                                            adjoints.template get<Index>()...);
    (copy_out<Parameters>(adjoints.template get<Index>(), results), ...);
  }

  template <class Parameter>
  static void copy_out([[maybe_unused]] AdjointOf<Parameter> found, [[maybe_unused]] Slot<Parameter> result) {
    if constexpr (is_array_of_numbers<Parameter>) {
      if (found) std::copy_n(found, result.size(), result.begin());
    } else if constexpr (std::is_floating_point_v<EntryOf<Parameter>>) {
      if (found && result) *result = *found;
    }
  }
};

template <class F, class Signature>
struct CladJacobianCall;

template <class F, class R, class... Parameters>
struct CladJacobianCall<F, R(Parameters...)> {
  template <class Parameter>
  static constexpr bool has_rows =
      (std::is_pointer_v<Parameter> || std::is_reference_v<Parameter>) && std::is_arithmetic_v<EntryOf<Parameter>>;

  template <class Parameter>
  using Slot = std::conditional_t<has_rows<Parameter>,
                                  std::conditional_t<std::is_pointer_v<Parameter>, clad::matrix<EntryOf<Parameter>>,
                                                     clad::array<EntryOf<Parameter>>>*,
                                  std::nullptr_t>;
  using Signature = void(Parameters..., Slot<Parameters>...);
  using Indices = std::index_sequence_for<Parameters...>;

  template <std::size_t... Index>
  static constexpr ArgumentSet with_rows(std::index_sequence<Index...>) {
    return ((ArgumentSet{has_rows<Parameters>} << Index) | ... | 0);
  }

  template <class Site>
  static void entry(F* f, Parameters... arguments, Slot<Parameters>... results) {
    run<typename Site::Written>(typename Site::Inputs{}, Indices{}, f, std::forward<Parameters>(arguments)...,
                                results...);
  }

 private:
  template <class Input, class Results>
  static std::size_t length(const Results& results) {
    if constexpr (Input::count == 0) {
      if (!std::get<Input::argument>(results))
        fail(
            "clad::jacobian takes the length of an input array from the rows of its matrix; pass one, or name a range");
      return std::get<Input::argument>(results)->rows();
    } else {
      return Input::count;
    }
  }

  /// Zeroes an adjoint. A reverse sweep leaves numbers behind, even outside the rows, which the next would take for
  /// seeds.
  template <class Parameter>
  static void wipe([[maybe_unused]] AdjointOf<Parameter> adjoint) {
    if constexpr (is_array_of_numbers<Parameter>) {
      if (adjoint) wipe_zeros(adjoint);
    } else if constexpr (std::is_floating_point_v<EntryOf<Parameter>>) {
      if (adjoint) *adjoint = 0;
    } else if constexpr (std::is_class_v<EntryOf<Parameter>> && !std::is_pointer_v<Parameter>) {
      if (adjoint) for_each_number({"clad::jacobian", -1}, *adjoint, *adjoint, [](auto& number, auto&) { number = 0; });
    }
  }

  template <class Site, class... Input, std::size_t... Index>
  static void run(CladInputs<Input...>, std::index_sequence<Index...>, F* f, Parameters&&... arguments,
                  Slot<Parameters>... results) {
    const std::tuple all(results...);
    const std::array<std::size_t, sizeof...(Input)> lengths{length<Input>(all)...};
    std::size_t columns = 0;
    for (const std::size_t each : lengths) columns += each;

    Blanks<Site::named | with_rows(Indices{}), Parameters...> adjoints(arguments...);
    if ((!adjoints.template get<Input::argument>() || ...))
      fail("clad::jacobian differentiates in an array, but the pointer passed for it is null");
    auto recorded = SplitCall<F, R(Parameters...)>::template entry<Site>(f, std::forward<Parameters>(arguments)...,
                                                                         adjoints.template get<Index>()...);
    const ArgumentSet written = Thunk<Site, Mode::split, F, R, Parameters...>::facts().written;

    // An entry that f only reads keeps its seed, which makes its row that of the identity.
    const auto fill_row = [&](std::size_t argument, auto& seed, auto* row) {
      seed = 1;
      if constexpr (std::is_void_v<R>) {
        if (contains(written, argument)) recorded.propagate();
      } else {
        if (contains(written, argument)) recorded.context.propagate(0);
      }
      const std::size_t* count = lengths.data();
      ((row = std::copy_n(numbers_of<Input>(adjoints), *count++, row)), ...);
      (wipe<Parameters>(adjoints.template get<Index>()), ...);
    };
    (fill<Parameters>(results, columns, Index, adjoints.template get<Index>(), fill_row), ...);
  }

  template <class Parameter, class FillRow>
  static void fill([[maybe_unused]] Slot<Parameter> result, [[maybe_unused]] std::size_t columns,
                   [[maybe_unused]] std::size_t argument, [[maybe_unused]] AdjointOf<Parameter> seeds,
                   [[maybe_unused]] const FillRow& fill_row) {
    if constexpr (has_rows<Parameter> && std::is_floating_point_v<EntryOf<Parameter>>) {
      if (!result || !seeds) return;
      if constexpr (std::is_pointer_v<Parameter>) {
        *result = clad::matrix<EntryOf<Parameter>>(result->rows(), std::max(columns, result->cols()));
        for (std::size_t i = 0; i < result->rows(); ++i) fill_row(argument, seeds[i], (*result)[i].ptr());
      } else {
        *result = clad::array<EntryOf<Parameter>>(columns);
        fill_row(argument, *seeds, result->ptr());
      }
    }
  }
};

}  // namespace ebb::detail

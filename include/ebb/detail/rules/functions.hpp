// Makes rules from the plain functions that EBB_JVP_RULE, EBB_PULLBACK_RULE and EBB_EXTENTS declare.
#pragma once

#include <array>
#include <ebb/adjoint.hpp>
#include <ebb/detail/requests/signature.hpp>
#include <tuple>
#include <utility>
#include <valarray>

namespace ebb::detail {

/// Gives a rule its `extents`, unless `Extents` is null.
template <auto Extents, class... Parameters>
struct ExtentsFunction {
  static auto extents(Parameters... arguments) {
    std::array<std::size_t, sizeof...(Parameters)> lengths{};
    Extents(arguments..., lengths.data());
    return lengths;
  }
};

template <class... Parameters>
struct ExtentsFunction<nullptr, Parameters...> {};

template <auto Function, auto Jvp, auto Extents, class Signature = SignatureOf<void, decltype(Function)>>
struct JvpFunction;

template <auto Function, auto Jvp, auto Extents, class R, class... Parameters>
struct JvpFunction<Function, Jvp, Extents, R(Parameters...)> : ExtentsFunction<Extents, Parameters...> {
  static auto jvp(Parameters... arguments, TangentOf<Parameters>... tangents) {
    if constexpr (std::is_void_v<R>) {
      Jvp(arguments..., tangents...);
    } else {
      R tangent = 0;
      const R value = Jvp(arguments..., tangents..., &tangent);
      return std::pair(value, tangent);
    }
  }
};

/// Keeps an argument for the reverse sweep.
template <class Parameter, class = void>
struct Saved {
  Saved(Parameter argument, std::size_t /*length*/) : value(argument) {}
  [[nodiscard]] Parameter get() const { return value; }

  Parameter value;
};

/// An array is copied. A valarray serves for `bool` too, which a vector would pack.
template <class Entry>
struct Saved<Entry*, std::enable_if_t<!std::is_void_v<Entry>>> {
  Saved(Entry* argument, std::size_t length) : entries(argument ? length : 0) {
    for (std::size_t index = 0; index < entries.size(); ++index) entries[index] = argument[index];
  }
  Entry* get() { return entries.size() == 0 ? nullptr : &entries[0]; }

  std::valarray<std::remove_const_t<Entry>> entries;
};

template <auto Function, auto Pullback, auto Extents, class Signature = SignatureOf<void, decltype(Function)>>
struct PullbackFunction;

template <auto Function, auto Pullback, auto Extents, class R, class... Parameters>
struct PullbackFunction<Function, Pullback, Extents, R(Parameters...)> : ExtentsFunction<Extents, Parameters...> {
  template <std::size_t... Index>
  static auto save(std::index_sequence<Index...>, Parameters... arguments) {
    std::array<std::size_t, sizeof...(Parameters)> lengths{};
    if constexpr (!std::is_null_pointer_v<decltype(Extents)>) lengths = PullbackFunction::extents(arguments...);
    return std::tuple(Saved<Parameters>(arguments, lengths[Index])...);
  }

  static auto primal(Parameters... arguments, AdjointOf<Parameters>... adjoints) {
    // The pullback may change its arrays, and may be needed again, so each call gets copies.
    auto closure = [saved = save(std::index_sequence_for<Parameters...>{}, arguments...), adjoints...](auto... seed) {
      auto copies = saved;
      std::apply([&](auto&... copy) { Pullback(copy.get()..., adjoints..., seed...); }, copies);
    };
    if constexpr (std::is_void_v<R>) {
      Function(arguments...);
      return closure;
    } else {
      return std::pair(Function(arguments...), std::move(closure));
    }
  }
};

}  // namespace ebb::detail

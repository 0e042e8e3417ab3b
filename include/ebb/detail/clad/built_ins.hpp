// Defines `sin_pushforward`, `pow_pullback` and the like, for custom derivatives to call. Ebb itself never calls them.
#pragma once

#include <ebb/detail/clad/vocabulary.hpp>
#include <ebb/detail/tape/operations.hpp>
#include <tuple>

namespace ebb::detail {

/// Applies the partial derivatives of an operation to a list in Clad's style, which starts with the operands.
template <class Op, class Indices, class... All>
struct BuiltIn;

template <class Op, std::size_t... K, class... All>
struct BuiltIn<Op, std::index_sequence<K...>, All...> {
  using Common = std::common_type_t<std::tuple_element_t<K, std::tuple<All...>>...>;
  using Real = std::conditional_t<std::is_floating_point_v<Common>, Common, double>;
  static constexpr std::size_t count = sizeof...(K);

  [[nodiscard]] clad::ValueAndPushforward<Real, Real> push() const {
    return {value, (times_partial<K>(std::get<count + K>(all)) + ...)};
  }

  void pull() const { ((*std::get<count + 1 + K>(all) += times_partial<K>(std::get<count>(all))), ...); }

  template <int Operand>
  [[nodiscard]] Real times_partial([[maybe_unused]] Real factor) const {
    const auto partial = maths::partial<Op, Operand>(static_cast<Real>(std::get<K>(all))..., value);
    if constexpr (std::is_same_v<decltype(partial), const maths::Flat>) {
      return 0;
    } else {
      return maths::scale(factor, partial);
    }
  }

  std::tuple<All...> all;
  Real value = Op::value(static_cast<Real>(std::get<K>(all))...);
};

template <class Op, class... All>
BuiltIn<Op, std::make_index_sequence<sizeof...(All) / 2>, All...> built_in(All... all) {
  return {{all...}};
}

namespace clad_built_ins {

#define EBB_DETAIL_BUILT_IN(name, Partials)           \
  template <class... All>                             \
  auto name##_pushforward(All... all) {               \
    return built_in<maths::Of_##name>(all...).push(); \
  }                                                   \
  template <class... All>                             \
  void name##_pullback(All... all) {                  \
    built_in<maths::Of_##name>(all...).pull();        \
  }
EBB_DETAIL_FUNCTIONS(EBB_DETAIL_BUILT_IN)
#undef EBB_DETAIL_BUILT_IN

}  // namespace clad_built_ins
}  // namespace ebb::detail

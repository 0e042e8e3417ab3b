// Calls a custom derivative that replaces a whole request, such as `f_grad` or `f_darg0`.
#pragma once

#include <ebb/detail/clad/site.hpp>
#include <tuple>

namespace ebb::detail {

template <class R, class... Parameters>
constexpr std::size_t arity_of(R (* /*function*/)(Parameters...)) {
  return sizeof...(Parameters);
}

/// Returns the position of the member of `set` that has `rank` others before it.
constexpr std::size_t member_of(ArgumentSet set, std::size_t rank) {
  for (; rank > 0; --rank) set &= set - 1;
  return __builtin_ctzll(set);
}

/// A custom derivative takes the function's `Count` arguments, and then every slot or only the named ones.
template <class Site, std::size_t Count, std::size_t... Index, class... All>
decltype(auto) call_with_slots(std::index_sequence<Index...>, std::tuple<All...> all) {
  constexpr auto position = [](std::size_t index) {
    return index < Count || sizeof...(Index) == sizeof...(All) ? index : Count + member_of(Site::named, index - Count);
  };
  return Site::custom(std::get<position(Index)>(std::move(all))...);
}

/// Returns the custom derivative's result. A gradient has none, so it gives zero in the place of the function's value.
template <class Site, class R, class Plain, class... All>
R call_custom(Plain* /*signature*/, All&&... all) {
  const auto call = [&]() -> decltype(auto) {
    return call_with_slots<Site, arity_of(static_cast<Plain*>(nullptr))>(
        std::make_index_sequence<arity_of(Site::custom)>{}, std::forward_as_tuple(std::forward<All>(all)...));
  };
  if constexpr (std::is_void_v<decltype(call())>) {
    call();
    return R();
  } else {
    return static_cast<R>(call());
  }
}

}  // namespace ebb::detail

// A stand-in that reports lost derivatives where a map treats two equal numbers as the same number.
#pragma once

#include <ebb/detail/stand_ins/adaptor.hpp>
#include <utility>

namespace ebb::detail {

/// Returns the sum of the numbers in a key, which may be a number, a pair or a container.
template <class T, IfReal<T> = 0>
double sum_of_key(const T& key) {
  return key;
}

template <class First, class Second>
auto sum_of_key(const std::pair<First, Second>& key) -> decltype(sum_of_key(key.first) + sum_of_key(key.second)) {
  return sum_of_key(key.first) + sum_of_key(key.second);
}

template <class Container, IfReal<typename Container::value_type> = 0>
double sum_of_key(const Container& key) {
  double sum = 0;
  for (const auto& entry : key) sum += entry;
  return sum;
}

namespace stand_ins {

/// Reports a look-up that finds a value under an active key. That value has the derivative of the number that it was
/// computed from, and not that of another number which happens to be equal.
struct MapLookUp {
  static constexpr const char* names =
      "std::map::find std::map::count std::map::contains std::map::try_emplace std::unordered_map::find "
      "std::unordered_map::count std::unordered_map::contains std::unordered_map::try_emplace";
  static constexpr const char* callers = "users";

  template <class Original, class Map, class Key, class... Rest, class = decltype(sum_of_key(std::declval<Key>())),
            std::enable_if_t<!std::is_integral_v<typename Map::mapped_type>, int> = 0>
  static auto call(Original original, Map& map, Key&& key, Rest&&... rest) {
    const auto [first, last] = map.equal_range(key);
    Map* same = checked(&map, first != last, sum_of_key(key),
                        "this finds a value under a key that is equal to an active number, but may have another "
                        "derivative; use an index as the key, or ebb::constant(x) if equal keys are always one number");
    return original(*same, std::forward<Key>(key), std::forward<Rest>(rest)...);
  }
};

}  // namespace stand_ins
}  // namespace ebb::detail

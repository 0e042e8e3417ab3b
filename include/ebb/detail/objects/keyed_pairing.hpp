// Copies out the adjoints of a large map of numbers that a gradient only reads, at a cost that depends on how many of
// them it has read.
//
// The plugin has shown that every adjoint in the arena's table belongs to the map. So each is that of a mapped number,
// whose key lies beside it, and the key leads to the entry of the user's adjoint.
#pragma once

#include <ebb/abi/windows.hpp>
#include <ebb/detail/objects/pairing.hpp>
#include <map>
#include <unordered_map>

namespace ebb::detail {

/// Any other comparison, hash or allocator might hold numbers of its own.
template <class Map, class Key = typename Map::key_type, class Number = typename Map::mapped_type>
std::enable_if_t<std::is_floating_point_v<Number> && shape_of<Key>() == Shape::passive &&
                 (std::is_same_v<Map, std::map<Key, Number>> ||
                  std::is_same_v<Map, std::map<Key, Number, std::less<>>> ||
                  std::is_same_v<Map, std::unordered_map<Key, Number>>)>
require_plain_map();

template <class Map>
using IsStandardMap = decltype(require_plain_map<Map>());

template <class T>
inline constexpr bool is_map_of_numbers = has<IsStandardMap, T>;

/// A small map costs little to check in full, and maps of different sizes need that check's error.
template <class Map>
bool is_worth_keys(const Map& primal, const Map& adjoint) {
  constexpr std::size_t small_map = 32;
  return primal.size() > small_map && primal.size() == adjoint.size();
}

template <class Map>
class KeyedPairing final : public Pairing {
 public:
  KeyedPairing(Subject subject, const Map& primal, Map& adjoint)
      : subject_(subject),
        adjoint_(adjoint),
        to_number_(address_of(&primal.begin()->second) - address_of(std::addressof(primal.begin()->first))) {}

  void after_primal(bool /*keeps_seeds*/) override {}
  void before_propagate(Arena& /*arena*/) override {}
  void after_propagate(Arena& arena) override { for_each_looked_up(arena, plane_of<Number>, &add, this); }

 private:
  using Number = typename Map::mapped_type;

  static void add(void* pairing, const char* primal, const void* shadow) {
    auto& self = *static_cast<KeyedPairing*>(pairing);
    const auto entry = self.adjoint_.find(*reinterpret_cast<const typename Map::key_type*>(primal - self.to_number_));
    if (entry == self.adjoint_.end()) SameShape(self.subject_).mismatch(self.adjoint_, self.adjoint_);
    entry->second += *static_cast<const Number*>(shadow);
  }

  Subject subject_;
  Map& adjoint_;
  std::size_t to_number_;  ///< The bytes from a key to its number.
};

}  // namespace ebb::detail

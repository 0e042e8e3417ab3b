// The functions that generated code calls to find out which inputs each output depends on.
//
// In place of a tangent, a value has the name of a set of inputs, and zero names the empty set. If the arena records a
// graph, a name is a node of that graph. Otherwise a name is a hash of the expression, which shows whether that graph
// would be new.
#pragma once

#include <algorithm>
#include <cstring>
#include <ebb/abi/arena.hpp>

namespace ebb::detail {

template <class T>
std::uint64_t name_in(const T& tangent) {
  std::uint64_t name = 0;
  std::memcpy(&name, &tangent, std::min(sizeof name, sizeof tangent));
  return name;
}

template <class T>
void put_name(T& tangent, std::uint64_t name) {
  tangent = 0;
  std::memcpy(&tangent, &name, std::min(sizeof name, sizeof tangent));
}

inline std::uint64_t mixed(std::uint64_t a, std::uint64_t b, std::uint64_t odd_factor) {
  const std::uint64_t sum = (a * odd_factor) + b;
  return (sum ^ (sum >> 29)) * odd_factor;
}

namespace support {

inline std::uint64_t join_sets(Arena& arena, std::uint64_t a, std::uint64_t b) noexcept {
  constexpr std::uint64_t factor = 0x9e3779b97f4a7c15;
  return __builtin_expect(arena.traces() & records_graph, 0) ? arena.combine(a, b, false) : mixed(a, b, factor);
}

inline std::uint64_t cross_sets(Arena& arena, std::uint64_t a, std::uint64_t b) noexcept {
  constexpr std::uint64_t factor = 0xd6e8feb86659fd93;
  return __builtin_expect(arena.traces() & records_graph, 0) ? arena.combine(a, b, true) : mixed(a, b, factor);
}

}  // namespace support
}  // namespace ebb::detail

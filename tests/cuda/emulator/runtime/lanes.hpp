// Sets of a warp's lanes, one bit for each.
#pragma once

#include <bit>

namespace emulator {

inline unsigned bit_of(unsigned lane) { return 1U << lane; }

inline unsigned first_of(unsigned lanes) { return std::countr_zero(lanes); }

template <class Visit>
void for_each_lane(unsigned lanes, const Visit& visit) {
  for (; lanes != 0; lanes &= lanes - 1) visit(first_of(lanes));
}

template <class Test>
unsigned lanes_where(unsigned lanes, const Test& holds) {
  unsigned found = 0;
  for_each_lane(lanes, [&](unsigned lane) { found |= holds(lane) ? bit_of(lane) : 0; });
  return found;
}

}  // namespace emulator

// Checks a value that a snippet's comment states. extract.awk writes the calls.
#pragma once

#include <initializer_list>
#include <iterator>

#include "../support/expect.hpp"

namespace check {

inline void stated(double got, double expected, const char* what, int line = __builtin_LINE()) {
  near(got, expected, what, 1e-12, line);
}

template <class Range>
void stated(const Range& got, std::initializer_list<double> expected, const char* what, int line = __builtin_LINE()) {
  if (static_cast<std::size_t>(std::size(got)) != expected.size()) return that(false, what, line);
  auto entry = std::begin(got);
  for (const double value : expected) stated(*entry++, value, what, line);
}

}  // namespace check

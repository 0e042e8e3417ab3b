// Assertions that need no plugin. A test's main returns `check::failures`.
#pragma once

#include <cmath>
#include <cstdio>
#include <cstring>
#include <ebb/error.hpp>

namespace check {

inline int failures = 0;

inline void that(bool holds, const char* what, int line = __builtin_LINE()) {
  if (holds) return;
  std::printf("line %d: %s does not hold\n", line, what);
  failures = 1;
}

inline void near(long double got, long double expected, const char* what, long double tolerance = 1e-12,
                 int line = __builtin_LINE()) {
  if (got == expected || std::fabs(got - expected) <= tolerance * (1 + std::fabs(expected))) return;
  std::printf("line %d: %s is %.17Lg, expected %.17Lg\n", line, what, got, expected);
  failures = 1;
}

template <class Action>
void throws(const Action& action, const char* words, int line = __builtin_LINE()) {
  try {
    action();
    that(false, "an error is thrown", line);
  } catch (const ebb::Error& error) {
    that(std::strstr(error.what(), words) != nullptr, error.what(), line);
  }
}

}  // namespace check

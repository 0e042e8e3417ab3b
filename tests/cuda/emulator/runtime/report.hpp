// How the emulator ends a program that has done something wrong.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <sstream>

#include "../abi.hpp"

namespace emulator {

inline constexpr int fault_status = 70;

inline std::ostream& operator<<(std::ostream& text, Place place) {
  return text << emulator_program.places.first[static_cast<unsigned>(place)];
}

inline std::ostream& operator<<(std::ostream& text, Access access) {
  return text << (access == Access::read ? "read" : access == Access::write ? "write" : "atomic");
}

/// Names the running kernel, block and thread, as far as there are any.
std::string whereabouts();

template <class... Parts>
[[noreturn, gnu::cold]] void report(const Parts&... parts) {
  std::ostringstream text;
  (text << ... << parts);
  std::fflush(stdout);
  std::fprintf(stderr, "emulator: %s\n%s", text.str().c_str(), whereabouts().c_str());
  std::_Exit(fault_status);
}

}  // namespace emulator

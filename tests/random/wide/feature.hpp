// A feature of the wide grammar: a group of rules that a program has all or none of.
//
// Besides adding choices to the symbols of core.hpp, a feature may give these, which each stand in one place:
//
//   declaration                   at namespace scope
//   parameter, argument, adjoint  after those of x, y and n, each with a comma in front
//   name                          the same, for a parameter whose adjoint is not null
//   setup                         before the call
//   local                         at the top of the function, where only $simple, $pure and $position may be used
//   use                           in the middle of the function
//   term                          added to the result
//   effect                        added to the result after the call, to show that side effects happened once
#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "../generator.hpp"

namespace random_programs::wide {

/// What a feature does with code whose body Ebb cannot see.
enum class Opacity : std::uint8_t {
  none,
  harmless,  ///< No active number gets from that code to the result.
  hiding,    ///< One may, so the program is likely to be refused.
};

struct Feature {
  std::string_view name;
  int weight;
  Generator::Group rules;
  Opacity opacity = Opacity::none;
};

using Features = std::vector<Feature>;

}  // namespace random_programs::wide

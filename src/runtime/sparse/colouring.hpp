// Groups the columns and rows of a sparse matrix, so that one direction or seed serves a whole group.
//
// Columns that share no row get one colour. A dense row would give each column its own, so such rows are set apart:
// a Jacobian takes them in reverse mode, and a Hessian from the columns that mirror them.
#pragma once

#include "runtime/sparse/pattern.hpp"

namespace ebb::detail {

inline constexpr int uncoloured = -1;

struct Colours {
  std::vector<int> of;  ///< One that needs no sweep is uncoloured.
  std::size_t count = 0;
};

struct JacobianColours {
  Colours columns;
  Colours rows;  ///< The others' entries come from the columns.
};

JacobianColours colour_jacobian(const Pattern& pattern, std::size_t forward_lanes, std::size_t reverse_lanes);

struct HessianColours {
  Colours columns;
  std::vector<bool> is_dense;  ///< Such a column has a colour to itself.
};

HessianColours colour_hessian(const Pattern& pattern);

}  // namespace ebb::detail

// Colours the columns and rows of a sparse matrix, so that one direction or seed computes all those of one colour.
//
// Columns that share no row may have the same colour. A dense row would force each column to have its own, so dense
// rows are set apart: a Jacobian computes them in reverse mode, and a Hessian takes them from its columns by symmetry.
#pragma once

#include "runtime/sparse/pattern.hpp"

namespace ebb::detail {

inline constexpr int uncoloured = -1;

struct Colours {
  std::vector<int> of;  ///< The colour of each column or row, or `uncoloured` if it needs no sweep.
  std::size_t count = 0;
};

struct JacobianColours {
  Colours columns;
  Colours rows;  ///< Only dense rows are coloured. The entries of the other rows come from the columns.
};

JacobianColours colour_jacobian(const Pattern& pattern, std::size_t forward_lanes, std::size_t reverse_lanes);

/// Sets no row apart, and so needs no reverse sweep.
JacobianColours colour_columns(const Pattern& pattern);

struct HessianColours {
  Colours columns;
  std::vector<bool> is_dense;  ///< A dense column has a colour to itself.
};

HessianColours colour_hessian(const Pattern& pattern);

}  // namespace ebb::detail

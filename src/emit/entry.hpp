// Makes a unit's *entries*, which are the functions with the signatures that the user calls. An entry takes the
// original parameters and then their tangents or adjoints, and the derivative of the thunk is inlined into it.
//
//   thunk.primal(ptr %f, ptr %x, ptr %n, ptr %arena, ptr, ptr %x.shadow, ptr %n.shadow)
//     =>   f_gradient(const double* x, int n, double* d_x, int* d_n)
#pragma once

#include "emit/unit.hpp"
#include "ir/exports.hpp"

namespace ebb::compiler {

/// Fills in `unit.entries` and `unit.parameters`. The unit's frames must have been gathered first.
void add_entries(const Exported& derivative, Unit& unit);

}  // namespace ebb::compiler

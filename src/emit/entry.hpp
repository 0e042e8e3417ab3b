// Gives a derivative the signature that the user calls.
//
//   thunk.primal(ptr %f, ptr %x, ptr %n, ptr %arena, ptr, ptr %x.shadow, ptr %n.shadow)
//     =>   f_gradient(const double* x, int n, double* d_x, int* d_n)
#pragma once

#include "emit/unit.hpp"
#include "pipeline/exports.hpp"

namespace ebb::compiler {

/// Fills in the unit's entries and their parameters. Its frames must have been gathered.
void add_entries(const Exported& derivative, Unit& unit);

}  // namespace ebb::compiler

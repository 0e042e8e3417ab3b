// Gives the heap tangents of an inner forward derivative to the outermost derivative's arena.
//
// The inner derivative frees each block of tangents together with its primal block. The tangents would leak after an
// exception, or if the primal block outlives the inner call. The inner arena cannot free what is left, because the
// outer reverse sweep may still read it.
#pragma once

#include "forward/linearize.hpp"

namespace ebb::compiler {

void adopt_inner_tangents(const Linearization& linearization, const Flow& flow);

}  // namespace ebb::compiler

// Reverses a parallel region as it runs, if it only computes sums whose seeds are known before it.
//
//   {%y, %frame} = @region.primal(%x)                    {%y, %adjoint} = @region.joint(%x, 0.5)
//   {%d_y} = pullback(@region.propagate, %frame, %d_x)   =>   sink(%d_x, %adjoint)
//   sink(%d_y, 0.5)
//
// Each thread then has both sweeps in one function, so its loops can be reversed term by term.
#pragma once

#include "reverse/halves.hpp"
#include "reverse/knowledge.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// `flow` and `linear` describe the primal of the thunk. The halves of each such region become one function, which
/// returns what both did.
void join_regions(ControlFlow& flow, LinearSet& linear, AllHalves& all, Knowledge& knowledge);

}  // namespace ebb::compiler

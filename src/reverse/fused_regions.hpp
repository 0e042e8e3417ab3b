// Reverses a parallel region as it runs, if it only computes sums whose seeds are known before it.
//
//   {%y, %frame} = @region.primal(%x)                    {%y, %adjoint} = @region.fused(%x, 0.5)
//   {%d_y} = pullback(@region.propagate, %frame, %d_x)   =>   sink(%d_x, %adjoint)
//   sink(%d_y, 0.5)
//
// A *seed* is the adjoint of a result, from which a reverse sweep starts. The region's two halves become one function
// that takes the seeds as arguments. Each thread then has *fused sweeps*: it runs the reverse sweep straight after the
// forward one, so its loops can be reversed term by term (sums.hpp). This is sound if the region only adds to adjoints,
// and no thread's reverse sweep depends on another's.
#pragma once

#include "reverse/halves.hpp"
#include "reverse/knowledge.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// Fuses each region that qualifies. The fused function returns the results of both halves. `flow` and `linear`
/// describe the primal of the thunk.
void fuse_regions(ControlFlow& flow, LinearSet& linear, AllHalves& all, Knowledge& knowledge);

}  // namespace ebb::compiler

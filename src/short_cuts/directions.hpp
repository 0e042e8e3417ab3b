// Handles a branch that guards the direction v / |v| of a vector, as code for rotations does.
//
//   t = |w|;  if (t < 1e-12) R = identity; else R = rotation(t, w / t);
#pragma once

#include "analysis/flow.hpp"
#include "short_cuts/points.hpp"

namespace ebb::compiler {

/// Makes the arms of such a branch store and pass numbers one by one, and not as SIMD vectors, so that they can be
/// compared. Returns whether it changed them.
bool separate_lanes(const ExactTest& test, ControlFlow& control);

/// For arms that cannot be compared. If the general one takes the sine of the length and the short one only moves
/// numbers, the rotation has lost its slope, and this makes the derivative an error there. Returns whether it did.
bool refuse_rotation(const ExactTest& test, const TestedPoint& point, llvm::Value& number, ControlFlow& control,
                     const Flow& flow);

}  // namespace ebb::compiler

// A *tie* is a point where a select compares two equal numbers. If both arms have the same value there, the result gets
// the mean of their derivatives. Kinks that cancel, as in max(z, 0) + log1p(exp(-fabs(z))), then give the slope of the
// smooth function.
//
//   a < b ? b : a      =>      the same, with the derivative of (a + b) / 2 where a == b
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Whether `choice` selects an active number by the order of two numbers, of which at least one is active.
bool may_tie(const llvm::Instruction& choice, const Flow& flow);

/// Gives a select the mean derivative at a tie, if its arms meet there with different slopes. Returns whether it did.
bool share_tie(llvm::SelectInst& choice, ControlFlow& control);

}  // namespace ebb::compiler

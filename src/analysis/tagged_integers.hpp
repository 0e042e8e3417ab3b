// Tells the integer that a tagged union holds from the bits of the number that it holds at other times.
//
//   %v = phi i64 [bitcast %x], [sext %n]         %v: double at byte 0
//   %m = add %v, 1                               an integer can get here, so this is integer arithmetic
//
// The points-to analysis ignores the order of statements, so it cannot follow the tag. This search goes back from each
// suspect operand, through registers and memory, and looks for a real integer. A type pun has no such integer.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns the loads and computations that seem to take a number's bits, but may get real integers.
llvm::SmallVector<llvm::Instruction*> find_tagged_integers(const Flow& flow);

}  // namespace ebb::compiler

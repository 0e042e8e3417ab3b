// Turns the strict arithmetic of -frounding-math, -ftrapping-math and FENV_ACCESS into plain instructions.
//
//   %y = llvm.experimental.constrained.fmul(%a, %b, dynamic)    =>    %y = fmul %a, %b
//
// Plain arithmetic may be folded, moved or repeated, which is harmless while the rounding mode stays the same. Where a
// request may change the mode, the strict operation stays in place to give the value, and the plain one gives the
// derivative:
//
//   %y = carry(ebb.strict(%a, %b), fmul(%a, %b), 1)
//
// `rint` and its relatives always stay strict, because their results differ by a whole integer between modes.
#pragma once

#include "ir/program.hpp"

namespace ebb::compiler {

void relax_strict_maths(Program& program);

}  // namespace ebb::compiler

// Finds the comparisons of numbers that the reverse sweep may repeat, so that they need no tape.
//
//   %r = fmuladd(%x, %x, %y)                %r = fma(%x, %x, %y)
//   %c = fcmp olt %r, %cut         =>       %c = fcmp olt %r, %cut, !ebb.repeatable
//   %e = select %c, %a, %b
//
// A comparison must come out the same in both sweeps. IEEE 754 fixes the result of each operation, so it does if the
// optimiser has no choice in the arithmetic that leads to it. That rules out fast-math flags and library calls. It may
// also choose whether to fuse each `fmuladd`, so that choice is made here, as the code generator would make it.
//
// Only a comparison that selects among numbers is repeated. A branch on a recomputed number would be resolved late.
#pragma once

#include "ir/control_flow.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

void mark_repeatable_comparisons(ControlFlow& flow, const LinearSet& linear);

}  // namespace ebb::compiler

// Turns a nest of time loops into one loop, so that a checkpoint can fall between any two of the inner steps.
//
//   for each output:                          loop:
//     before                                    if (!resumes) before
//     for each step: advance           =>       advance
//     after                                     resumes = more steps;  if (!resumes) after
//
// An inner loop *steps in time* if it carries memory from one iteration to the next, has loops or calls of its own, and
// writes the same addresses whatever its counter and those of the loops around it are. A *batch* is joined too: the one
// deep loop within an outermost loop whose iterations are independent. Both are only guesses at what the user means.
// The rewrite keeps the order of all instructions, so a wrong guess costs only time.
#pragma once

#include "reverse/knowledge.hpp"
#include "reverse/linear_code.hpp"

namespace ebb::compiler {

/// Joins the nests of the thunk's primal, apart from the `separated` loops (sums.hpp). Returns whether there were any,
/// in which case `flow` and the set of linear instructions are out of date.
bool join_time_nests(ControlFlow& flow, llvm::ArrayRef<llvm::Loop*> separated, const LinearFunction& linear,
                     Knowledge& knowledge);

}  // namespace ebb::compiler

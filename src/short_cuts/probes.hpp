// Finds at run time the slopes that a short cut drops, where its general arm is too intricate to judge while compiling.
//
//   if (x == 0) return 0;  ...many cases, loops and calls...
//
// The *probe* is a copy of the general arm that has no effects (sandbox.hpp). Where the short cut is taken, the runtime
// evaluates it on both sides of the point. If a result is continuous there and its difference quotients settle, their
// limit becomes its slope. Otherwise the test is a part of the function's definition, and nothing changes.
#pragma once

#include "analysis/flow.hpp"
#include "short_cuts/points.hpp"

namespace ebb::compiler {

/// Returns whether it changed the function. `number` is one of the tested numbers, and is active.
bool add_probe(const ExactTest& test, const TestedPoint& point, llvm::Value& number, ControlFlow& control,
               const Flow& flow);

}  // namespace ebb::compiler

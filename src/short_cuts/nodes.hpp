// Detects the special case of a barycentric interpolant at one of its nodes. That case returns the right value, but has
// no slope in x, and the general formula cannot replace it because it would divide by zero.
//
//   for i: if (x == node[i]) return height[i];  term = weight[i] / (x - node[i]);  ...
#pragma once

#include "ir/control_flow.hpp"
#include "short_cuts/points.hpp"

namespace ebb::compiler {

/// Makes the derivative an error where the test leaves a loop that otherwise divides by the difference of the tested
/// numbers. Returns whether it did.
bool refuse_node(const ExactTest& test, const TestedPoint& point, llvm::Value& number, ControlFlow& control);

}  // namespace ebb::compiler

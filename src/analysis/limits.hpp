// Refuses the constructs that have a plain first derivative but not the kind that the request wants: a second
// derivative, several directions at once, a sparsity pattern, an estimate of rounding errors, or C++ text.
#pragma once

#include "analysis/activity.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

std::vector<Refusal> find_limits(const Activity& activity);

}  // namespace ebb::compiler

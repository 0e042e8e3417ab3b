// What has a first derivative, but no second one, no lanes, or no sparsity pattern.
#pragma once

#include "analysis/activity.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

std::vector<Refusal> find_limits(const Activity& activity);

}  // namespace ebb::compiler

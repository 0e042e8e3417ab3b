// Finds every place where a derivative would be lost.
#pragma once

#include "analysis/activity.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

std::vector<Refusal> find_refusals(const Activity& activity);

}  // namespace ebb::compiler

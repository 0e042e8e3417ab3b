// Refuses the uses of a function's own threads whose effects the analysis would miss.
#pragma once

#include "analysis/activity.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

void check_threads(const Activity& activity, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

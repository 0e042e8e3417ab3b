// Refuses a pointer that is kept as its distance from another object, as a self-relative pointer is.
//
//   link.distance = uintptr(&target) - uintptr(&link)
//   p = uintptr(&link) + link.distance                     the analysis would take p to lie in `link`
#pragma once

#include "analysis/flow.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Refuses a distance to active memory that is kept, or is added to an address.
void check_distances(const Flow& flow, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

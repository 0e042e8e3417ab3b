// Refuses the calls through which a derivative would leave the code that Ebb can see, and then reach an output.
//
// It combines two analyses: escapes.hpp tells which calls may know an active number, and usefulness.hpp tells whether
// what they give back matters. A case that only the run time can decide is left to the witness (witnesses.hpp).
#pragma once

#include "analysis/activity.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Handing a number to a logger or printing it is fine, as long as nothing useful can come back.
void check_opaque_calls(const Activity& activity, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

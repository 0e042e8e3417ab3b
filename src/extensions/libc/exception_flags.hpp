// Refuses code that reads the processor's floating-point exception flags.
//
// A derivative does arithmetic of its own, which raises flags, and omits arithmetic whose result is unused. So a test
// of the flags could give a different answer than in the plain call.
#pragma once

#include "analysis/flow.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

void check_exception_flags(const Flow& flow, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

// Decides which requests wait for the link step.
//
// A *gap* is a call whose code another file may have: a function with no body and no model, or an indirect call whose
// derivative is looked up at run time. A request with a gap waits. If Ebb can differentiate it nonetheless, that
// derivative is its *fallback*, which serves until the link step makes a better one.
#pragma once

#include "pipeline/analyse.hpp"

namespace ebb::compiler {

/// Counts the gaps of the analysed code, and lists in the outcome what they lack.
void note_gaps(const Analysis& analysis, Compilation& compilation);

/// Lists a request with gaps as waiting, and returns whether it could. An export that is not marked cannot wait, since
/// the link step makes it for the request that needs it.
bool wait_for_link(const Request& request, bool has_fallback, Compilation& compilation);

/// Returns every request and marked definition as waiting with no fallback, for a file that has no support functions.
std::vector<Waiting> all_waiting(const Program& program);

}  // namespace ebb::compiler

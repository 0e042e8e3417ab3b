// Marks the calls during which another rank may access this one's windows.
//
// Any message can tell another rank that its turn has come, and so can a call into code that Ebb does not see. After
// such a call a window may hold other numbers. A marked function therefore keeps the numbers that its reverse sweep
// needs, and announces where it has active ones (abi/exposed_memory.hpp). That costs time, so it is done only in a
// module that calls one of MPI's functions for windows.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns whether it has marked a call.
bool mark_admissions(const Flow& flow);

}  // namespace ebb::compiler

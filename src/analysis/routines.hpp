// A *routine* is a function on whole arrays with hand-written derivatives (ir/routines.hpp). This file says what a
// routine does to memory, and where its own derivatives cannot serve. There prepare *opens* the routine: its plain
// loops take the place of the call, and the analysis starts again.
#pragma once

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// Each number that a routine writes may depend on all that it is given.
void transfer_routine(const llvm::CallBase& call, const Flow& flow, Memory& memory);

/// A routine's own derivatives are first derivatives in one direction, compiled for the host.
bool can_call_routines(const Request& request);

llvm::SmallVector<llvm::CallBase*> routines_to_open(const Activity& activity);

}  // namespace ebb::compiler

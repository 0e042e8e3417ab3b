// Shows libebb_mpi where the named arguments lead, in a function that follows windows.
//
// Other ranks may read an input or write an output that this rank never touches. Its derivatives would then miss the
// user's adjoint, and no load or store would reveal that. So the thunk starts with a call for each such address, which
// is announced like a send:
//
//   %p = load ptr, ptr %argument
//   call @ebb_mpi_note_argument(%p, ...)
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Returns whether it has changed the thunk.
bool note_arguments(const Flow& flow);

}  // namespace ebb::compiler

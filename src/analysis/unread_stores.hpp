// Finds the stores to globals whose numbers a gradient never reads again, such as a cost that is kept for logging.
//
// The caller cannot seed a global, so the adjoint of such a number is zero and the store needs no linear code. A store
// is listed if it is in the thunk, its targets are reached only from the environment, and no path leads from it to an
// instruction that may read an active number from shared memory.
#pragma once

#include "analysis/activity.hpp"

namespace ebb::compiler {

llvm::DenseSet<const llvm::Instruction*> find_unread_stores(const Activity& activity);

}  // namespace ebb::compiler

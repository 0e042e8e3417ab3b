// The normal form of a reduction over tasks. Each thread of the team has a copy of each variable.
//
//   %group = call @__kmpc_taskred_init(%inputs)        =>     allocate the copies, initialise them, list them in %group
//   %own = call @__kmpc_task_reduction_get_th_data()   =>     %own = call @reduction_copy(%group, %variable, %thread)
//   call @__kmpc_end_taskgroup()                       =>     the same; combine the copies into the variable, free them
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Returns whether it has replaced the call. It leaves a reduction over an array of variable length, and one whose task
/// group is not around it in the source.
bool normalise_task_reduction(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler

// The normal form of OpenMP's tasks. A task's data is an ordinary block on the heap, and its code is a job.
//
//   %task = call @__kmpc_omp_task_alloc(..., @entry)     =>     %task = call @memalign(...)
//   call @__kmpc_omp_task(..., %task)                    =>     call @before_task(...)
//                                                               call @job(%task)          calls @entry, frees %task
//                                                               call @after_task()
//
// A `taskloop` becomes a loop that copies the task for each chunk of the iterations.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Returns whether it has replaced the call. It must meet a task's allocation before the calls that take the task.
bool normalise_task(llvm::CallBase& call, const Library& library);

}  // namespace ebb::compiler

// The normal form of a thread, which is a job (ir/regions.hpp) between two calls of the runtime.
//
//   call @pthread_create(%handle, %attributes, @run, %data)     =>     call @before_thread(%attributes)
//                                                                      call @job(%data)                  calls @run
//                                                                      call @after_thread(%handle)
//   call @pthread_join(%thread, null)                           =>     call @join_thread(%thread, null)
//
// A `std::thread` is treated alike. Its job calls the virtual functions that run and delete the thread's state.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Whether the instruction is a call that `expand_thread_call` rewrites.
bool starts_or_joins(const llvm::Instruction& instruction);

bool joins(const llvm::CallBase& call);

void expand_thread_call(llvm::CallBase& call, const Flow& flow);

/// Moves the body of the thunk into a root, which the thunk then calls.
void add_root(llvm::Function& thunk);

}  // namespace ebb::compiler

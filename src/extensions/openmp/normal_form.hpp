// The normal form of OpenMP: a parallel region is a plain call, and a reduction is a critical section.
//
//   call @__kmpc_fork_call(..., @outlined, %x)     =>     call @region(null, null, %x)        "ebb-region"
//   %way = call @__kmpc_reduce(..., @lock)         =>     call @__kmpc_critical(..., @lock);  %way = 1
//
// So each thread's share of the work is differentiated like any other function. forks.hpp makes the calls fork again.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "model/library.hpp"

namespace ebb::compiler {

/// Returns whether it has replaced the call.
bool normalise_openmp(llvm::CallBase& call);

/// Returns the number by which OpenMP's library knows the calling thread.
llvm::Value* thread_number(llvm::IRBuilderBase& builder);

/// Turns an atomic instruction into plain instructions in a critical section. All such sections share one lock.
void lock_around(llvm::Instruction& atomic, const Library& library);

}  // namespace ebb::compiler

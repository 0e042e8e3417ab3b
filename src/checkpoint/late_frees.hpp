// Keeps the memory that a time loop uses until its replays are over, although the function frees it after the loop.
//
//   call @free(%p)        =>     if (!defers(%arena, @free, %p)) call @free(%p)
//   call @destroy(%p)     =>     call @destroy.deferring(%p, %arena)
#pragma once

#include "reverse/halves.hpp"
#include "reverse/time_loop.hpp"

namespace ebb::compiler {

/// Rewrites the thunk, and returns the copies that it makes of callees.
std::vector<llvm::Function*> defer_late_frees(llvm::ArrayRef<TimeLoop> loops, const AllHalves& all, llvm::Value& arena,
                                              const Library& library);

}  // namespace ebb::compiler

// Whether a read of scratch memory sees only what the same iteration wrote.
//
//   for (p ...) {
//     for (i = 0; i < n; ++i) w[i] = ...;      writes [0, 8n) if n > 0
//     for (j = k + 1; j < n; ++j) ... w[j];    runs only if n > 0, and 0 <= 8j < 8n
//   }
//
// MemorySSA cannot show this, since no single store kills the previous iteration's.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Some bytes that an instruction of the thunk touches.
struct Touch {
  const llvm::Instruction* at;
  const llvm::Value* address;  ///< Null for a call, which may touch any part of the object.
};

/// Whether `write`, or the loop around it, has overwritten all that `read` takes from `object`
/// since the current iteration of `scope` began.
bool covers(const Touch& write, const Touch& read, ObjectId object, const llvm::Loop& scope, const Flow& flow,
            ControlFlow& thunk);

}  // namespace ebb::compiler

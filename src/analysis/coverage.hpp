// Decides whether a read of scratch memory sees only what the same iteration of a loop wrote.
//
//   for (p ...) {
//     for (i = 0; i < n; ++i) w[i] = ...;      writes [0, 8n) if n > 0
//     for (j = k + 1; j < n; ++j) ... w[j];    runs only if n > 0, and 0 <= 8j < 8n
//   }
//
// A write *covers* a read if it must run before the read in the same iteration, and its range of bytes includes the
// read's range. The ranges come from ScalarEvolution, and prover.hpp compares them. A proof that fails gives the answer
// "no", which is safe. MemorySSA cannot show this, since no single store kills the previous iteration's stores.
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

// What a call of MPI does to memory. Any floating-point number that arrives is active: only its sender knows better.
//
// Its place in the buffer comes from the datatype if that is a constant, and otherwise from the buffer's C++ type.
// With neither, the buffer may hold anything.
#pragma once

#include "analysis/flow.hpp"
#include "core/refusal.hpp"

namespace ebb::compiler {

/// Returns whether the call may move floating-point numbers.
bool transfer_message(const llvm::CallBase& call, const Flow& flow, Memory& memory);

/// The buffers that the calls of MPI write.
llvm::SmallVector<const llvm::Value*> receive_buffers(const Flow& flow);

/// Whether a call of the flow's `messages` may reduce by the user's own operation.
bool may_use_own_operation(const llvm::CallBase& call, const Flow& flow);

/// Refuses to move active numbers under a datatype that does not say so, and to fetch any.
void check_messages(const Flow& flow, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

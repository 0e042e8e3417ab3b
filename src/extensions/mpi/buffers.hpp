// Tells the flow analysis what an MPI call does to memory.
//
// Every floating-point number that arrives counts as active, because only its sender knows otherwise. The numbers'
// offsets in the buffer come from the datatype if that is a constant, and otherwise from the buffer's C++ type. With
// neither, the buffer may hold anything.
#pragma once

#include "analysis/flow.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Applies the call's effects to `memory`, and returns whether the call may move floating-point numbers.
bool transfer_message(const llvm::CallBase& call, const Flow& flow, Memory& memory);

/// Refuses to move active numbers under a datatype of bytes or integers, and to fetch floating-point numbers from
/// another rank's memory.
void check_messages(const Flow& flow, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

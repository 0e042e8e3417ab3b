// Tells the flow analysis what an MPI call does to memory.
//
// Every floating-point number that arrives counts as active, because only its sender knows otherwise. The numbers'
// offsets in the buffer come from the datatype if that is a constant, and otherwise from the buffer's C++ type. With
// neither, the buffer may hold anything.
//
// A constant datatype of bytes or integers is *raw*. A call with one brings numbers only if the same function also
// sends active numbers with that datatype, and a buffer without a C++ type then gets them at the senders' offsets.
// Ranks may run different functions, so libebb_mpi checks that the receiver of active numbers expects some.
#pragma once

#include "analysis/flow.hpp"
#include "ir/refusal.hpp"

namespace ebb::compiler {

/// Applies the call's effects to `memory`, and returns whether the call may move floating-point numbers.
bool transfer_message(const llvm::CallBase& call, const Flow& flow, Memory& memory);

/// How a buffer's numbers may travel under a datatype that does not list them.
struct RawUse {
  bool is_possible;
  bool is_certain;
  bool fills_words;            ///< A datatype of integers would move them too, and not only one of bytes.
  bool is_unexpected = false;  ///< The analysis takes the call to stop before them.
};

RawUse raw_use_of(const llvm::CallBase& call, const MessageCall::Buffer& buffer, const Flow& flow);

/// Refuses to reduce active numbers under a raw datatype, and to fetch floating-point numbers from another rank's
/// memory.
void check_messages(const Flow& flow, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

// Lets the plugin read the table of MPI calls that libebb_mpi is built from.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

#include "model/call_effects.hpp"
#include "model/messages.hpp"

namespace ebb::compiler {

/// The function of libebb_mpi that arguments.hpp calls.
inline constexpr llvm::StringLiteral argument_note = "ebb_mpi_note_argument";

/// Returns a function's row in the table, or null unless the function has a derivative. A packed buffer has its own
/// position in place of a datatype's.
const MessageCall* find_message_call(llvm::StringRef name);

/// Returns the position of the datatype argument, if the function reads another rank's memory.
std::optional<unsigned> fetched_datatype(llvm::StringRef name);

/// Returns the effects of an MPI function that needs no derivative, if it is one.
std::optional<CallEffects> effects_of_mpi(llvm::StringRef name);

/// Returns whether the call makes a window of the memory at its first argument.
bool exposes_buffer(const llvm::CallBase& call);

/// Returns whether the named function is one of those by which ranks take turns at shared memory.
bool orders_shared_memory(llvm::StringRef name);

/// Whether the function is a message or a collective, and not a call on a window or on local buffers.
bool is_transfer(llvm::StringRef name);

}  // namespace ebb::compiler

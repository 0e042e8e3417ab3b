// Lets the plugin read the table of MPI calls that libebb_mpi is built from.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

#include "model/messages.hpp"

namespace ebb::compiler {

/// Returns a function's row in the table, or null unless the function moves data and has a derivative.
const MessageCall* find_message_call(llvm::StringRef name);

/// Returns the position of the datatype argument, if the function reads another rank's memory.
std::optional<unsigned> fetched_datatype(llvm::StringRef name);

/// Returns whether the named function is an MPI function that moves no data.
bool is_mpi_bookkeeping(llvm::StringRef name);

/// Returns whether the named function is one of those by which ranks take turns at shared memory.
bool orders_shared_memory(llvm::StringRef name);

}  // namespace ebb::compiler

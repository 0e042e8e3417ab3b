// The plugin's view of the table of MPI calls.
#pragma once

#include <llvm/ADT/SmallVector.h>
#include <llvm/ADT/StringRef.h>

#include <optional>

namespace ebb::compiler {

/// Parameters are given by position.
struct MessageCall {
  struct Buffer {
    unsigned address;
    unsigned datatype;
    std::optional<unsigned> count;  ///< If that is all that the call touches.
  };

  std::optional<Buffer> sent;
  std::optional<Buffer> received;
  std::optional<unsigned> operation;
  llvm::SmallVector<unsigned> read_only;
  bool is_persistent = false;
  bool starts = false;  ///< A persistent request. With no buffer either, it completes requests.
};

/// Null unless the function moves data and has a derivative.
const MessageCall* find_message_call(llvm::StringRef name);

/// The position of the datatype, if the function reads another rank's memory.
std::optional<unsigned> fetched_datatype(llvm::StringRef name);

/// Whether it is one of MPI's that move no data.
bool is_mpi_bookkeeping(llvm::StringRef name);

}  // namespace ebb::compiler

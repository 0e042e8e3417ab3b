// The derivatives of MPI_Put, MPI_Get and MPI_Accumulate between two fences.
//
// Until the closing fence, a program may not change what these calls read, nor read what they write. So each counts as
// a message that is sent and received at that fence. Its target learns of it there, and looks up its shadows by
// address.
#pragma once

#include "mpi/log.hpp"
#include "mpi/window.hpp"

namespace ebb::detail::mpi {

/// One call that waits for the closing fence.
struct RemoteAccess {
  enum class Kind : std::uint8_t {
    get,
    put,
    add,
    clear,       ///< It puts constants.
    unfollowed,  ///< It has no derivative, and so must not meet numbers that have one.
  };

  Kind kind;
  int target;
  MPI_Aint place;  ///< It counts in the target's units.
  Region there;
  Operand here;
};

/// What a fence has found out about this rank's memory.
struct Visits {
  bool has_get = false;
  bool has_followed = false;
  bool has_unfollowed = false;
};

/// Logs the accesses of all ranks. Every rank of the window must call it.
Visits log_accesses(Log& log, const RmaWindow& window, const std::vector<RemoteAccess>& own);

}  // namespace ebb::detail::mpi

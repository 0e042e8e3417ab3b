// Finds a *standstill*, in which every rank of the job waits inside MPI, and no wait can end.
//
// A rank that suspects one holds a *roll call*, by sending a token twice round the ring of all ranks.
// 1. A rank passes the token on only during a long wait. In the first round it notes which wait that is.
// 2. The caller then lets some time go by, in which any message that was on its way arrives.
// 3. If the second round finds every rank in the wait that it noted, then no rank ran meanwhile, and none ever will.
//
// So no rank needs to know for whom it waits, and a rank that computes for a long time is never taken to be stuck.
#pragma once

#include "mpi/call.hpp"

namespace ebb::detail::mpi {

/// One wait of this rank for others.
class Blockage {
 public:
  /// Must be called between the polls of the wait. Returns whether the wait is long and it is time to look for Ebb's
  /// own messages.
  bool attend();

  /// May follow each `attend` that returned true. It holds roll calls, and returns whether one has found a standstill.
  bool finds_standstill();

 private:
  void take_tokens();

  unsigned polls_ = 0;
  double start_ = 0;
  double serial_ = 0;         ///< It tells this wait from the rank's others, and is zero until the wait is long.
  double second_round_ = -1;  ///< The time at which the second round is due, if the first has ended.
  bool is_confirmed_ = false;
};

/// Notes the length of a message, since a long one may keep two waiting ranks busy for a long time.
void note_length(std::size_t bytes);

/// Ends this rank's part in roll calls if Ebb did not see the communicator being made, since it may then lead to
/// processes outside the job.
void note_communicator(MPI_Comm comm);

/// Receives the tokens that are left, of which MPI_Finalize might otherwise warn.
void discard_tokens();

}  // namespace ebb::detail::mpi

// Tells whether a loop of the program's own around MPI_Test or a like call only waits.
//
// No library can know whether such a loop will end by itself. So it counts as a wait (standstill.hpp) only once it has
// gone on for much longer than a real one must, during which the thread has started and completed no communication,
// and the process has done no work. Spinning, yielding and sleeping are not work.
#pragma once

namespace ebb::detail::mpi {

/// Lasts for one call that the program may repeat until another rank has acted.
class Poll {
 public:
  Poll();
  Poll(const Poll&) = delete;
  Poll& operator=(const Poll&) = delete;
  ~Poll();
};

/// Says that this thread is not in a loop that only waits for the ranks of its job.
void note_progress();

}  // namespace ebb::detail::mpi

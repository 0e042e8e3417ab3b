// What one thread of a team has done, so that the reverse sweep can undo its jobs at the right points.
//
// A thread runs a task inside a call of OpenMP's library, where the generated code has no call to reverse. But such a
// call ends with a *note*, which is a ticket or a barrier. So each job records how many notes its thread had made, and
// is reversed as soon as the later ones are undone. A job has a timeline of its own, and a ticket at each end.
#pragma once

#include <ebb/abi/jobs.hpp>

namespace ebb::detail {

struct Job;

struct JobCode {
  Share* share;
  void* pack;
  Share* propagate;  ///< It is null unless `share` is a primal half.
  bool takes_arena;
};

struct Timeline {
  std::size_t notes = 0;
  const Job* last_job = nullptr;
};

/// A frame on the tape, with the timeline that it had at its end.
struct Strand {
  void* frame = nullptr;
  Timeline timeline;
};

/// Runs a job on the calling thread, which must be a member of a team if the job takes an arena.
void run_job(const JobCode& code);

/// Makes this the calling thread's timeline, and reverses the jobs that it ran after its last note.
void resume_in_reverse(const Timeline& timeline);

}  // namespace ebb::detail

// A program without OpenMP may have locks and threads, so this file does not use OpenMP's library.
#include "runtime/threads/timeline.hpp"

#include <new>

#include "runtime/threads/private_buffer.hpp"
#include "runtime/threads/team.hpp"

namespace ebb::detail {

struct Job {
  Share* propagate;
  Strand strand;
  std::size_t first_ticket;
  std::size_t last_ticket;
  Timeline before;
};

namespace {

std::recursive_mutex atomics_lock;

void give_back(std::size_t ticket) {
  PrivateBuffer::of_this_thread().flush_all();
  Team::current()->give_back(ticket);
}

void undo_note() {
  const Timeline& timeline = Team::Member::current()->timeline;
  resume_in_reverse({timeline.notes - 1, timeline.last_job});
}

}  // namespace

void run_job(const JobCode& code) {
  if (!code.takes_arena) return static_cast<void>(code.share(code.pack, nullptr, nullptr, nullptr));
  Team::Member& member = *Team::Member::current();
  const Timeline before = std::exchange(member.timeline, {});
  Job job{code.propagate, {}, member.take_ticket(), 0, before};
  job.strand.frame = code.share(code.pack, &member.arena, nullptr, nullptr);
  job.strand.timeline = std::exchange(member.timeline, before);
  job.last_ticket = member.take_ticket();
  if (code.propagate) member.timeline.last_job = new (member.arena.allocate_tape(sizeof(Job))) Job(job);
}

void resume_in_reverse(const Timeline& timeline) {
  Team::Member& member = *Team::Member::current();
  member.timeline = timeline;
  while (member.timeline.last_job && member.timeline.last_job->before.notes == member.timeline.notes) {
    const Job& job = *member.timeline.last_job;
    give_back(job.last_ticket);
    resume_in_reverse(job.strand.timeline);
    job.propagate(nullptr, &member.arena, job.strand.frame, nullptr);
    give_back(job.first_ticket);
    member.timeline = job.before;
  }
}

std::size_t support::note_lock() {
  Team::Member* member = Team::Member::current();
  if (!member) return 0;
  ++member->timeline.notes;
  return member->take_ticket();
}

void support::reverse_lock(std::size_t ticket, Arena&) {
  if (ticket == 0) return;
  give_back(ticket);
  undo_note();
}

void support::reverse_barrier(std::size_t is_in_team, Arena&) {
  if (is_in_team == 0) return;
  PrivateBuffer::of_this_thread().flush_all();
  Team::current()->barrier();
  undo_note();
}

void support::lock_atomics() noexcept { atomics_lock.lock(); }
void support::unlock_atomics() noexcept { atomics_lock.unlock(); }

}  // namespace ebb::detail

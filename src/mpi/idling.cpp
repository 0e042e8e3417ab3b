#include "mpi/idling.hpp"

#include <algorithm>

#include "mpi/blocking.hpp"

namespace ebb::detail::mpi {
namespace {

// All these are in seconds.
constexpr double idle_delay = 10;
constexpr double look_interval = 1e-3;
constexpr double longest_yield = 2e-6;
constexpr double cost_of_sleep = 5e-5;
constexpr double tolerated_work = 0.01;

/// Interrupts look like work, and take up to this share of a spinning thread's time.
constexpr double noise = 0.05;

/// The polls that a thread has made since it last made progress.
struct Streak {
  bool has_begun = false;
  double next_look = 0;
  Stay stay;
  bool is_measured = false;  ///< The thread's clock is slow to read, so it is left alone until a roll call comes.
  double left_at = 0;        ///< The time at which the last poll returned.
  double used_then = 0;      ///< The thread's processor time at that moment.
  double work = 0;
};

thread_local Streak streak;

}  // namespace

Poll::Poll() {
  if (!streak.is_measured) return;
  const double gap = PMPI_Wtime() - streak.left_at;
  if (gap < longest_yield) return;
  const double used = thread_time() - streak.used_then;
  streak.work += used > gap / 2 ? used : std::max(used - cost_of_sleep, 0.0);
}

Poll::~Poll() {
  const double now = PMPI_Wtime();
  if (!std::exchange(streak.has_begun, true)) streak.next_look = now + long_wait;
  if (now >= streak.next_look) {
    streak.next_look = now + look_interval;
    if (streak.stay.serial == 0) streak.stay = Stay::begin(idle_delay);
    // A thread that works may be what this one waits for, even if it never calls MPI.
    streak.is_measured |= answer_roll_calls(
        streak.stay, {work_of_other_threads(), (streak.work - (noise * thread_time())) / tolerated_work});
    answer_senders();
  }
  if (!streak.is_measured) return;
  streak.used_then = thread_time();
  streak.left_at = PMPI_Wtime();
}

void note_progress() { streak = {}; }

}  // namespace ebb::detail::mpi

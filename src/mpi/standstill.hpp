// Finds a *standstill*, in which every rank of the job waits for others, and no wait can end.
//
// A rank that suspects one holds a *roll call*, by sending a token twice round the ring of all ranks.
// 1. A rank passes the token on only during a long wait. In the first round it notes which wait that is.
// 2. The caller then lets some time go by, in which any message that was on its way arrives.
// 3. If the second round finds every rank in the wait that it noted, then no rank ran meanwhile, and none ever will.
//
// So no rank needs to know for whom it waits, and a rank that computes for a long time is never taken to be stuck. A
// rank that may be waiting for a file or for another job keeps the token. One that is blocked in a call on a window
// cannot take it, and is *excused* if a census finds it in the same call before and after (side_window.hpp). A loop of
// the program's own counts as a wait while it does nothing but poll (idling.hpp).
//
// A rank that has left a derivative by an exception is a *deserter*, for whose calls the others may still wait. It
// holds roll calls too, and after a standstill sends the token round once more, to *release* them.
#pragma once

#include <map>

#include "mpi/job.hpp"

namespace ebb::detail::mpi {

/// Stands for one wait of a rank.
struct Stay {
  double serial = 0;  ///< It tells this wait from the rank's others, and is zero if the rank does not wait.
  double delay = 0;   ///< The wait must last for so many seconds before it counts.

  static Stay begin(double least_delay = 0);
  bool operator==(const Stay& other) const { return serial == other.serial; }
};

/// A wait is long after this many seconds.
inline constexpr double long_wait = 0.1;

/// The processor time that has been used outside a wait, in units of what an idle process may use between two rounds.
struct Work {
  double of_other_threads = 0;
  double own = 0;
};

/// Passes on the tokens of other ranks, and returns whether a first round came by.
bool answer_roll_calls(const Stay& stay, const Work& work);

/// Returns the processor time of the calling thread, in seconds.
double thread_time();

/// Returns the value for `Work::of_other_threads`.
double work_of_other_threads();

/// One wait of this rank for others.
class Blockage {
 public:
  /// Must be called between the polls of the wait. Returns whether the wait is long and it is time to look for Ebb's
  /// own messages.
  bool is_due();

  /// May follow each `is_due` that returned true, if only a rank of this job can end the wait.
  void attend();

  /// Does the same, but holds roll calls too. Returns whether one has found a standstill.
  bool finds_standstill();

  /// May follow a standstill. Each other rank then finds that its wait `is_released`.
  void release_others();
  [[nodiscard]] bool is_released() const;

 private:
  enum class Step : std::uint8_t { rest, first_round, pause, second_round, last_census };
  using Excused = std::map<int, Stay>;

  void send_token(Step round);
  [[nodiscard]] Numbers make_token(double its_stage) const;
  std::optional<Excused> take_census();

  unsigned polls_ = 0;
  double start_ = 0;
  Stay stay_;
  Step step_ = Step::rest;
  double due_ = 0;  ///< The time of the second round, or of the next census.
  Excused excused_;
  Excused last_census_;
  bool is_counting_ = false;
};

/// Notes the length of a message, since a long one may keep two waiting ranks busy for a long time.
void note_length(std::size_t bytes);

}  // namespace ebb::detail::mpi

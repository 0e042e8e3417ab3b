// Ebb's own window beside each of the user's, through which ranks learn what no call tells them.
//
// The target of a one-sided call does not hear of it. So the origin of a call that has no derivative adds to the
// target's tally (abi/exposed_memory.hpp), before the target can know that the call has completed.
//
// A rank that waits for a lock cannot poll, and so cannot answer a roll call (standstill.hpp). It shows in its side
// window in which call it is, and the rank that holds the roll call reads that in a *census*.
#pragma once

#include <atomic>
#include <bitset>
#include <climits>
#include <ebb/abi/exposed_memory.hpp>

#include "mpi/flight.hpp"
#include "mpi/standstill.hpp"

namespace ebb::detail::mpi {

class SideWindow {
 public:
  /// Every rank of the communicator must call it, with the size and the unit of its part of the user's window.
  SideWindow(std::shared_ptr<Communicator> comm, std::size_t bytes, int unit, bool is_shared);
  SideWindow(const SideWindow&) = delete;
  SideWindow& operator=(const SideWindow&) = delete;
  ~SideWindow() = default;

  /// Every rank of the communicator must call it.
  void free();

  /// Says where this process finds some of a rank's memory, which is another's only in a shared window.
  void expose(int rank, const void* begin, std::size_t bytes, std::uintptr_t offset);
  void hide(const void* begin);

  /// Notes a call that has no derivative, and reaches the bytes from `begin` up to `end` after the target's `place`.
  void note(int target, MPI_Aint place, MPI_Aint begin, MPI_Aint end);

  /// Stands for all targets.
  static constexpr int everyone = INT_MAX;
  [[nodiscard]] bool has_notes(int target) const;

  /// Adds the notes to their target's tally. Some transports need the target to be in MPI for that, as they do for the
  /// calls themselves.
  void publish(int target);

  // After MPI_Win_start the notes travel in messages, since the origin cannot tell when the target opens its epoch.
  void start(MPI_Group targets) { targets_ = members_in(targets, comm_->forwards); }
  void post(MPI_Group origins) { origins_ = members_in(origins, comm_->forwards); }
  void send_notes();
  void receive_notes();

  /// Makes one of MPI's calls that may block and cannot poll.
  template <class Run>
  int stay_in(const Run& call) {
    if (!shows_stays_) return call();
    page_->stay = Stay::begin();
    const int result = call();
    page_->stay = {};
    return result;
  }

  /// Notes that a call moves so many bytes, which may keep the call that completes it busy.
  void count_bytes(std::size_t bytes) { note_length(unflushed_ += bytes); }

  /// Returns whether all answers of the last census have come. Only then may one be started or read.
  bool has_census();
  void start_census();

  /// Adds the other ranks that were in a call to `blocked`, under their ranks in the job.
  void read_census(std::map<int, Stay>& blocked) const;

 private:
  struct Page {
    Stay stay;
    Tally::Counters counters;
  };

  using Parts = std::bitset<Tally::parts>;

  /// A message has the parts as bits of whole numbers.
  static constexpr std::size_t bits_per_word = 32;
  static constexpr std::size_t note_words = Tally::parts / bits_per_word;

  [[nodiscard]] Parts take_notes(int target);
  void add_to_tallies(const std::map<int, Parts>& notes);

  std::shared_ptr<Communicator> comm_;
  MPI_Win handle_ = MPI_WIN_NULL;
  Page* page_ = nullptr;
  /// A page could not show whether the process has other threads at work, or waits for another job.
  bool shows_stays_ = !allows_threads() && !leaves_job(comm_->forwards);
  std::atomic<std::size_t> unflushed_ = 0;
  Numbers scales_;  ///< Each rank's unit of displacement, and then the shift of its tally.
  std::map<int, std::shared_ptr<Tally>> tallies_;
  std::multimap<const void*, ExposedMemory> exposed_;
  std::map<int, Parts> notes_;
  std::vector<int> targets_;
  std::vector<int> origins_;
  std::vector<Stay> census_;
  std::vector<MPI_Request> census_requests_;
};

}  // namespace ebb::detail::mpi

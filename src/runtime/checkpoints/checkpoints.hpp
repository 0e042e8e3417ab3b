// Reverses a time loop whose tape would be too large, by running parts of the loop again from snapshots.
//
// A *snapshot* is a copy of the loop's variables, with an undo log of the memory that is written until the next
// snapshot. A *leaf* is a run of consecutive steps that are taped together.
//
// 1. The first run executes the loop without a tape, takes snapshots, and logs the results of effects that must not be
//    repeated.
// 2. When the reverse sweep runs out of records, a replay restores the last snapshot, advances to the last leaf that is
//    not yet reversed, and tapes that leaf. It takes more snapshots on the way, as schedule.hpp directs.
// 3. After the earliest leaf, memory is restored to the state in which the program left it.
//
// A replay writes only what the first run wrote. So its snapshots copy those bytes at once, and it watches nothing,
// unless it holds a block that the first run's log has ignored as new.
//
// A replay starts from the same memory and reads the logged results, so it repeats the first run. If its counts of
// steps, allocations or logged words differ, or the results of its rules, the derivative fails.
#pragma once

#include <array>
#include <list>
#include <mutex>
#include <optional>

#include "runtime/checkpoints/blocks.hpp"
#include "runtime/checkpoints/line_cache.hpp"
#include "runtime/checkpoints/result_log.hpp"
#include "runtime/threads/spin_lock.hpp"

namespace ebb::detail {

/// A tape of at most this size is still in the cache when the reverse sweep reads it.
inline constexpr std::size_t cached_tape = std::size_t{8} << 20;

/// Returns how many bytes the arena and the snapshots may hold during a loop's first run, if they held `start` bytes
/// before the loop. `unit` is the size of a step's tape or of a snapshot, whichever is larger.
std::size_t share_of_limit(Arena& arena, const TimeLoop& loop, std::size_t start, std::size_t unit);

/// Returns what an arena counts against the process's limit: the bytes that it holds, or that its loops plan to.
std::size_t charge_of(Arena& arena);

class Checkpoints {
 public:
  /// The new object is `arena.checkpoints()` until it is destroyed. `taped` has the records of the steps so far.
  Checkpoints(Arena& arena, const TimeLoop& loop, const void* invariants, Cursor taped, std::size_t step_bytes);
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  ~Checkpoints();

  /// Runs the loop to its end, with all its effects.
  void run(void* state, const Stretch& stretch);

  /// Tapes the latest leaf that is not yet reversed, and returns its records. When no leaf is left, it returns the
  /// records that were taped before checkpointing began, restores memory as the program left it, and destroys `*this`.
  Cursor earlier_records();

  /// Returns the memory in use, including that of the checkpoints of earlier loops.
  [[nodiscard]] std::size_t bytes() const;

  [[nodiscard]] std::size_t planned_bytes() const { return budget_; }

  /// Whether this loop or an earlier one uses memory that a later exported derivative could free.
  [[nodiscard]] bool fears_frees() const { return loop_.fears_frees || (earlier_ && earlier_->fears_frees()); }

  /// Records that the program has done what no replay can repeat, or what spoils the replays. `what` is a clause such
  /// as "flow.cpp:41 has an atomic operation". The derivative then fails for lack of memory.
  void meet_obstacle(const std::string& what);

  /// Lets a thread of a parallel region use the checkpoints of the loop that opened the region, if there are any.
  class Guest {
   public:
    Guest(Checkpoints* sweeping, int number);
    Guest(const Guest&) = delete;
    Guest& operator=(const Guest&) = delete;
    ~Guest();

   private:
    friend Checkpoints;

    /// Returns the calling thread's guest, unless the thread has since started a loop of its own.
    static Guest* of(const Checkpoints& host);

    const Checkpoints* host_;
    int number_;
    Checkpoints* outer_;
    Guest* outer_guest_;
    /// Ranges that the undo log already covers, latest first. A region uses one log throughout, so they stay valid.
    std::array<std::pair<char*, char*>, 32> met_{};
    std::optional<LineCache> lines_;
  };

  /// Returns the checkpoints whose loop this thread is running, or null.
  static Checkpoints* sweeping_or_null();

  // The functions below serve generated code, through detail::support.
  static Checkpoints& sweeping() { return *sweeping_or_null(); }

  /// Adds a range to the undo log, and copies its content if `saves` is set. Guests may call this concurrently.
  void meet(char* begin, std::size_t bytes, bool saves);
  void meet_value(char* begin, std::size_t bytes);
  /// A guest gets a cache of its own. The result is null if there is no need to watch anything.
  [[nodiscard]] const MetLines* met_lines() const;
  [[nodiscard]] bool is_sweeping() const { return phase_ != Phase::idle; }
  [[nodiscard]] bool replays() const { return phase_ != Phase::first_run; }
  UndoLog& undo_log() { return snapshots_.back().undo; }
  UndoLog& left_undone() { return left_undone_; }
  void remember(void* value, std::size_t bytes);
  void digest(double number);
  void* allocated(void* block, std::size_t bytes, std::size_t alignment);
  void* shadow_of_allocated(std::size_t bytes, bool is_reusable);
  [[nodiscard]] std::size_t size_of(const void* block) const { return blocks_.size_of(block); }
  bool keeps(const Release& release);

 private:
  /// The arena checks the limit itself only while the checkpoints are idle.
  enum class Phase : std::uint8_t { idle, planning, first_run, advancing, taping };

  struct Position {
    std::int64_t step = 0;
    std::int64_t allocations = 0;
    ResultLog::Position logged;
    std::uint64_t checksum = 0;  ///< It covers the numbers that rules have given.
  };

  struct Snapshot {
    Snapshot(std::pmr::memory_resource& memory, SnapshotFile& file, Position at, const std::pmr::vector<char>& state)
        : position(at), variables(state, &memory), undo(memory, file) {}

    Position position;
    std::pmr::vector<char> variables;
    UndoLog undo;              ///< Undoes the writes between this snapshot and the next.
    bool is_complete = false;  ///< The log has all those writes already, so a replay need not watch them.
  };

  /// Sets the checkpoints whose loop this thread is running, and returns the previous ones.
  static Checkpoints* start_sweeping(Checkpoints* checkpoints);

  [[nodiscard]] Progress progress() const;
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] std::int64_t free_snapshots() const;
  [[nodiscard]] std::int64_t leaves_in(std::int64_t steps) const { return ((steps - 1) / leaf_) + 1; }
  [[nodiscard]] std::int64_t next_stop(std::int64_t from, std::int64_t end, std::int64_t snapshots) const;
  void choose_leaf();
  void plan_reversal();
  void check_plan();
  void set_budget(std::size_t bytes);
  void report_obstacle();
  void sweep(Phase phase, std::int64_t until, Cursor& cursor);
  void advance(Phase phase, std::int64_t until);
  void take_snapshot();
  void take_snapshot_in_replay();
  void drop_snapshot();
  void thin_out();
  void save_final_state();
  std::optional<Cursor> tape_leaf();
  std::optional<Cursor> replay();
  [[noreturn]] void fail_to_repeat();

  Arena& arena_;
  Checkpoints* earlier_;
  const TimeLoop& loop_;
  const void* invariants_;
  Cursor taped_;
  ReadMostlyLock lock_;
  ChunkResource chunks_;
  std::pmr::unsynchronized_pool_resource memory_{&chunks_};
  SnapshotFile file_;
  Blocks blocks_{memory_};
  std::pmr::list<Snapshot> snapshots_{&memory_};
  ResultLog log_{memory_};
  std::pmr::vector<char> state_{&memory_};
  UndoLog left_undone_{memory_, file_};  ///< Saves nothing, and lists the ranges that have no final state to restore.
  std::optional<UndoLog> final_;
  LineCache met_lines_{memory_};
  Phase phase_ = Phase::idle;
  Position now_;
  Position front_;           ///< Every step from here on has been reversed, or is being reversed.
  std::int64_t recent_ = 0;  ///< The serial number of the first block that no replay will need.
  char* leaf_mark_ = nullptr;
  std::string obstacle_;  ///< Describes the loop with its first obstacle, if it has met one.
  std::size_t start_bytes_ = 0;
  std::size_t budget_ = 0;
  std::size_t step_bytes_;
  std::size_t snapshot_bytes_ = 0;  ///< The largest cost of any snapshot so far.
  std::size_t lower_bytes_ = 0;     ///< The size of the undo logs of all snapshots but the last.
  std::int64_t leaf_ = 1;
  bool has_diverged_ = false;
};

}  // namespace ebb::detail

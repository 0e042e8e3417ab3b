// Runs a time loop without a tape, and later makes the tape one leaf at a time, last first, from snapshots.
#pragma once

#include <deque>
#include <list>
#include <mutex>
#include <optional>

#include "runtime/blocks.hpp"

namespace ebb::detail {

/// A tape of this size is read back from the cache.
inline constexpr std::size_t cached_tape = std::size_t{8} << 20;

/// How much the arena and the snapshots may hold while a loop first runs, if they held `start` before it.
std::size_t share_of_limit(const TimeLoop& loop, std::size_t start);

class Checkpoints {
 public:
  /// It becomes the arena's, until it is destroyed.
  Checkpoints(Arena& arena, const TimeLoop& loop, const void* invariants, Cursor taped, std::size_t step_bytes);
  Checkpoints(const Checkpoints&) = delete;
  Checkpoints& operator=(const Checkpoints&) = delete;
  ~Checkpoints();

  /// Runs the loop to its end, with all its effects.
  void run(void* state, const Stretch& stretch);

  /// The records of the leaf before the last one given. After the first leaf it gives those that were taped
  /// before the checkpoints began, leaves memory as the program left it, and destroys itself.
  Cursor earlier_records();

  /// With those of earlier loops.
  [[nodiscard]] std::size_t bytes() const;

  /// Lets a thread of a parallel region take part in a sweep, if there is one.
  class Guest {
   public:
    explicit Guest(Checkpoints* sweeping);
    Guest(const Guest&) = delete;
    Guest& operator=(const Guest&) = delete;
    ~Guest();

   private:
    friend Checkpoints;

    Checkpoints* outer_;
    Guest* outer_guest_;
    std::pair<char*, char*> met_;  ///< By the undo log, which stays the same for a region.
  };

  static Checkpoints* sweeping_or_null();

  // For the functions of detail::support.
  static Checkpoints& sweeping() { return *sweeping_or_null(); }

  /// Adds a range to the undo log, with its content if it `saves`. Guests may call it at the same time.
  void meet(char* begin, std::size_t bytes, bool saves);
  [[nodiscard]] bool is_sweeping() const { return phase_ != Phase::idle; }
  [[nodiscard]] bool replays() const { return phase_ != Phase::first_run; }
  UndoLog& undo_log() { return snapshots_.back().undo; }
  UndoLog& left_undone() { return left_undone_; }
  void remember(void* value, std::size_t bytes);
  void* allocated(void* block, std::size_t bytes, std::size_t alignment);
  void* shadow_of_allocated(std::size_t bytes);
  bool keeps(const Release& release);

 private:
  enum class Phase : std::uint8_t { idle, first_run, advancing, taping };

  struct Position {
    std::int64_t step = 0;
    std::int64_t allocations = 0;
    std::size_t logged = 0;
  };

  struct Snapshot {
    Snapshot(std::pmr::memory_resource& memory, Position at, const char* state, std::size_t state_bytes)
        : position(at), variables(state, state + state_bytes, &memory), undo(memory) {}

    Position position;
    std::pmr::vector<char> variables;
    UndoLog undo;  ///< Of what happens until the next snapshot.
  };

  [[nodiscard]] Progress progress() const;
  [[nodiscard]] std::size_t room() const;
  [[nodiscard]] std::int64_t free_snapshots() const;
  [[nodiscard]] std::int64_t leaves_in(std::int64_t steps) const { return ((steps - 1) / leaf_) + 1; }
  [[nodiscard]] std::int64_t next_stop(std::int64_t from, std::int64_t end, std::int64_t snapshots) const;
  void choose_leaf();
  void check_plan();
  void sweep(Phase phase, std::int64_t until, Cursor& cursor);
  void advance(Phase phase, std::int64_t until);
  void take_snapshot();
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
  std::mutex lock_;
  ChunkResource chunks_;
  std::pmr::unsynchronized_pool_resource memory_{&chunks_};
  Blocks blocks_{memory_};
  std::pmr::list<Snapshot> snapshots_{&memory_};
  std::pmr::deque<std::uint64_t> log_{&memory_};
  std::pmr::vector<char> state_{&memory_};
  UndoLog left_undone_{memory_};  ///< It only ignores: what has no final state.
  std::optional<UndoLog> final_;
  Phase phase_ = Phase::idle;
  Position now_;
  Position front_;           ///< All from here on has been reversed, or is being reversed.
  std::int64_t recent_ = 0;  ///< The first block that no replay will need.
  char* leaf_mark_ = nullptr;
  std::size_t budget_ = 0;
  std::size_t step_bytes_;
  std::size_t snapshot_bytes_ = 0;  ///< The most that one has cost.
  std::size_t lower_bytes_ = 0;     ///< Of all the snapshots but the last.
  std::int64_t leaf_ = 1;
  bool has_diverged_ = false;
};

}  // namespace ebb::detail

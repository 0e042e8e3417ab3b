// Finds what it takes to *replay* a loop: to run its iterations again from a checkpoint, without the program noticing.
//
// The input is a loop of the thunk. The result is an Effect for each instruction that the loop reaches, or an obstacle
// that rules out checkpoints. replay_memory.hpp tells the loop's own memory from outside memory. An access that may
// touch both kinds, and cannot be logged, is an obstacle.
//
// Some obstacles are usually on a path that does not run, such as the insertion in a map's `operator[]`. They are only
// *forbidden*: the loop is checkpointed, and the derivative fails if it then meets one.
//
// An exported derivative is analysed as if it were one step of a loop, after which any shared memory may be written.
// The loop that calls it requires that no opaque code changes such memory, and so does the export.
#pragma once

#include "analysis/activity.hpp"
#include "analysis/overwrites.hpp"

namespace ebb::compiler {

enum class Effect : std::uint8_t {
  none,
  writes,   ///< The bytes that the instruction overwrites are saved first.
  reads,    ///< Later code overwrites the bytes that the instruction reads, so they are saved.
  copies,   ///< The instruction both `writes` and `reads`.
  recalls,  ///< A copy from outside memory `writes`, and a replay takes its bytes from the log.
  undone,   ///< The reverse sweep undoes this write, so its final state must not be put back.
  once,     ///< A replay skips the instruction, and takes its result from the log.
  skipped,  ///< A replay skips the instruction, and only other skipped ones use its result.
  allocates,
  frees,
  measures,  ///< The call gives the usable size of a block, which in a replay may not be the allocator's.
  calls,     ///< The instructions of the callee have effects of their own.
};

struct Replay {
  llvm::DenseMap<const llvm::Instruction*, Effect> effects{0};
  llvm::DenseSet<const llvm::Instruction*> unwatched{0};  ///< Threads' variables that no snapshot ever saves.
  llvm::SmallVector<const llvm::CallBase*> late_frees;    ///< Calls after the loop that free memory which it uses.
  llvm::SmallPtrSet<const llvm::Function*, 4>
      late_callees;            ///< The functions on the way from the thunk to those calls.
  bool calls_rules = false;    ///< A replay calls rules again, and their adaptors save the arguments.
  bool meets_exports = false;  ///< A replay calls exported derivatives, or `fears_frees` is set.
  bool fears_frees = false;    ///< A later exported derivative could free memory that the loop uses.
  bool frees_older = false;    ///< The steps may free memory that is older than the request's call.
  llvm::DenseMap<const llvm::Instruction*, std::string> forbidden{0};  ///< Each has the text of `describe_obstacle`.
  const llvm::Instruction* obstacle = nullptr;                         ///< If not null, the loop cannot be replayed.
  llvm::StringRef reason;                                              ///< What the obstacle is.

  [[nodiscard]] bool is_last_resort() const { return calls_rules || meets_exports || !forbidden.empty(); }
};

/// Returns a clause such as "flow.cpp:41 has an atomic operation".
std::string describe_obstacle(const llvm::Instruction& obstacle, llvm::StringRef reason, const Flow& flow);

/// Whether the call gives the usable size of a block.
bool is_measure(const llvm::CallBase& call, const Library& library);

/// The loop must be one of the thunk's.
Replay analyse_replay(const llvm::Loop& loop, const Activity& activity, ControlFlow& thunk, const RootSites& root_sites,
                      Overwrites& overwrites);

/// The request must be for an export.
Replay analyse_replay_of_export(const Activity& activity);

}  // namespace ebb::compiler

// What it takes to run a loop's iterations again, later, without the program noticing.
//
// Memory is either the loop's own, which a snapshot restores, or outside: code that Ebb does not see may change it,
// so a replay never touches it and takes what was read there from a log.
#pragma once

#include "analysis/activity.hpp"
#include "analysis/overwrites.hpp"

namespace ebb::compiler {

enum class Effect : std::uint8_t {
  none,
  writes,  ///< What it overwrites is saved first.
  reads,   ///< Later code overwrites what it reads, so that is saved.
  copies,  ///< Both.
  undone,  ///< A write that the reverse sweep undoes, so that its final state must not be put back.
  once,    ///< A replay skips it, and takes its result from the log.
  allocates,
  frees,
  calls,  ///< A function whose instructions have effects of their own.
};

struct Replay {
  llvm::DenseMap<const llvm::Instruction*, Effect> effects{0};
  llvm::DenseSet<const llvm::Instruction*> unwatched{0};  ///< Threads' variables that no snapshot ever saves.
  llvm::SmallVector<const llvm::CallBase*> late_frees;    ///< After the loop, of memory that it uses.
  const llvm::Instruction* obstacle = nullptr;            ///< If not null, the loop cannot be replayed.
  llvm::StringRef reason;                                 ///< What the obstacle is.
};

/// For a loop of the thunk.
Replay analyse_replay(const llvm::Loop& loop, const Activity& activity, ControlFlow& thunk, const Anchors& anchors,
                      Overwrites& overwrites);

}  // namespace ebb::compiler

// Chooses the loops that may be checkpointed, and names each outermost loop for the error about ebb::memory_limit.
#pragma once

#include "checkpoint/time_loops.hpp"
#include "reverse/route.hpp"
#include "storage/tape.hpp"

namespace ebb::compiler {

/// The analyses of the original functions, which all the reversals of one request share.
struct Knowledge {
  explicit Knowledge(const Activity& of)
      : activity(of),
        thunk(*of.flow().request().thunk),
        anchors(of.flow()),
        overwrites(
            of.flow(), thunk,
            of.flow().request().mode == Mode::gradient ? Contract::memory_survives : Contract::nothing_survives) {}

  /// The thunk's loop from which one was made.
  [[nodiscard]] const llvm::Loop* original_of(const llvm::Loop* loop, const LinearFunction& linear) {
    return loop ? thunk.loops().getLoopFor(llvm::cast<llvm::BasicBlock>(linear.origins.lookup(loop->getHeader())))
                : nullptr;
  }

  const Activity& activity;
  ControlFlow thunk;
  Anchors anchors;
  Overwrites overwrites;
};

class Budget {
 public:
  /// Marks the scope's time loops.
  Budget(Scope& scope, const Route& route, const LinearFunction& linear, Knowledge& knowledge);

  /// Once the tape is laid out: names the loops that store something, and appends those that are time loops.
  void finish(Tape& tape, std::vector<TimeLoop>& time_loops);

 private:
  struct Candidate {
    llvm::Loop* loop;
    std::string description;
    Replay replay;
  };

  Scope& scope_;
  const Library& library_;
  std::vector<Candidate> candidates_;
};

}  // namespace ebb::compiler

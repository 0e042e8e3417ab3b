// Chooses the loops that may be checkpointed, and names each outermost loop for the error about ebb::memory_limit.
#pragma once

#include "reverse/knowledge.hpp"
#include "reverse/route.hpp"
#include "reverse/time_loop.hpp"
#include "storage/tape.hpp"

namespace ebb::compiler {

class LoopChoice {
 public:
  /// Decides which outermost loops of the scope are time loops (time_loop.hpp), and marks them in `scope.loops`.
  LoopChoice(Scope& scope, const Route& route, const LinearFunction& linear, Knowledge& knowledge);

  /// Tells the runtime the name of each loop that stores something, and appends the time loops among them to
  /// `time_loops`. The tape must have been laid out.
  void finish(Tape& tape, std::vector<TimeLoop>& time_loops);

 private:
  struct Candidate {
    llvm::Loop* loop;
    std::string description;
    Replay replay;
    std::string obstacle;
  };

  Scope& scope_;
  const Library& library_;
  Remarks* remarks_;
  std::vector<Candidate> candidates_;
};

}  // namespace ebb::compiler

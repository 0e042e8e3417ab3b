// Chooses the loops that may be checkpointed, and names each outermost loop for the error about ebb::memory_limit.
#pragma once

#include "checkpoint/time_loops.hpp"
#include "reverse/knowledge.hpp"
#include "reverse/route.hpp"
#include "storage/tape.hpp"

namespace ebb::compiler {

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
    std::string obstacle;
  };

  Scope& scope_;
  const Library& library_;
  Remarks* remarks_;
  std::vector<Candidate> candidates_;
};

}  // namespace ebb::compiler

// What all the requests of one file share on their way through the stages.
#pragma once

#include "pipeline/differentiate.hpp"
#include "prepare/prepare.hpp"

namespace ebb::compiler {

class Activity;

struct Compilation {
  Compilation(Program& of, const Options& with);

  /// Keeps a variant of a request for as long as a refusal may point to it. No request changes after that.
  const Request& keep(Request request) { return outcome.requests.emplace_back(std::move(request)); }

  /// Verifies what a stage has made, and prints it if the options ask for that. Returns whether the next stage may run.
  bool inspect(llvm::StringRef stage, llvm::ArrayRef<llvm::Function*> functions, const Request& request);

  /// Prints the analyses that the options ask for.
  void print(const Activity& activity) const;

  Program& program;
  const Options& options;
  Library library;
  Preparer preparer;
  Outcome outcome;
  unsigned gaps = 0;             ///< This counts the gaps that the analyses have met so far; see gaps.hpp.
  bool replays_exports = false;  ///< Some loop may be checkpointed beside calls of exported derivatives.
};

}  // namespace ebb::compiler

// Finds the instructions that may run after an *event*, which is any instruction that a predicate selects.
//
// The points-to analysis ignores the order of statements. This analysis supplies the order where a refusal depends on
// it. From each event it walks forwards through the control flow graph, into the whole body of each callee, and out to
// the code after each call of the event's function. It follows every edge, so it may list too much but never too
// little.
#pragma once

#include "analysis/flow.hpp"

namespace ebb::compiler {

class Aftermath {
 public:
  Aftermath(const Flow& flow, llvm::function_ref<bool(const llvm::Instruction&)> is_event);

  /// Returns an event that may have happened when the instruction starts, or null.
  [[nodiscard]] const llvm::Instruction* cause(const llvm::Instruction& instruction) const {
    return causes_.lookup(&instruction);
  }

 private:
  void spread(const llvm::Instruction& from, const llvm::Instruction& event);
  void cover(const llvm::Function& function, const llvm::Instruction& event);
  [[nodiscard]] const llvm::Function* callee_of(const llvm::Instruction& instruction) const;

  const Flow& flow_;
  llvm::DenseMap<const llvm::Instruction*, const llvm::Instruction*> causes_;
  llvm::DenseSet<const llvm::Function*> covered_;
};

}  // namespace ebb::compiler

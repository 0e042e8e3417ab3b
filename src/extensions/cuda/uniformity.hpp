// Finds the values of a kernel that are *uniform*: the same in all threads of a row, a block or a launch. It runs
// LLVM's uniformity analysis, with sources of divergence that depend on the group.
#pragma once

#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/PassManager.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// The kind of memory that a pointer may lead to.
enum class Space : std::uint8_t { stack, shared, global, mixed };

Space space_of(const Targets& address, const Flow& flow);

class Uniformity {
 public:
  /// A group is the threads that differ only in their first coordinates. The value is the number of those coordinates.
  enum Group : std::uint8_t { row = 1, block = 3, launch = 6 };

  Uniformity(const Flow& flow, Group group);

  [[nodiscard]] Group group() const { return group_; }
  [[nodiscard]] bool is_uniform(const llvm::Value& value) const { return facts_->isUniform(&value); }

  /// Returns whether an instruction is a branch at which the group may diverge.
  [[nodiscard]] bool is_fork(const llvm::Instruction& instruction) const {
    return instruction.isTerminator() && facts_->hasDivergentTerminator(*instruction.getParent());
  }

  /// Returns the basic blocks that some threads of the group may skip.
  [[nodiscard]] BlockSet divergent_code() const;

 private:
  llvm::Function& kernel_;
  Group group_;
  llvm::FunctionAnalysisManager analyses_;
  llvm::UniformityInfo* facts_;
};

}  // namespace ebb::compiler

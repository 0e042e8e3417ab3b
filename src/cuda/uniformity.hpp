// Which values of a kernel are the same in all threads of some group.
#pragma once

#include <llvm/Analysis/UniformityAnalysis.h>
#include <llvm/IR/PassManager.h>

#include "analysis/flow.hpp"

namespace ebb::compiler {

/// Where the objects that a pointer may lead to lie.
enum class Space : std::uint8_t { stack, shared, global, mixed };

Space space_of(const Targets& address, const Flow& flow);

class Uniformity {
 public:
  /// The threads that differ in so many of the first coordinates.
  enum Group : std::uint8_t { row = 1, block = 3, launch = 6 };

  Uniformity(const Flow& flow, Group group);

  [[nodiscard]] Group group() const { return group_; }
  [[nodiscard]] bool is_uniform(const llvm::Value& value) const { return facts_->isUniform(&value); }

  /// Whether it is a branch at which the group may part.
  [[nodiscard]] bool is_fork(const llvm::Instruction& instruction) const {
    return instruction.isTerminator() && facts_->hasDivergentTerminator(*instruction.getParent());
  }

  /// The blocks of code that some of the group may skip.
  [[nodiscard]] BlockSet divergent_code() const;

 private:
  llvm::Function& kernel_;
  Group group_;
  llvm::FunctionAnalysisManager analyses_;
  llvm::UniformityInfo* facts_;
};

}  // namespace ebb::compiler

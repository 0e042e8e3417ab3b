// Questions about control flow that several stages ask.
#pragma once

#include <llvm/ADT/DenseSet.h>
#include <llvm/Analysis/AssumptionCache.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolution.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Dominators.h>

namespace ebb::compiler {

using BlockSet = llvm::DenseSet<const llvm::BasicBlock*>;

/// Returns the *returning* blocks, from which the function can return. The other blocks end in an exception or an
/// abort, so no derivative passes through them.
BlockSet returning_blocks(const llvm::Function& function);

/// LLVM's analyses of one function. They stay valid until its control flow graph changes.
class ControlFlow {
 public:
  explicit ControlFlow(llvm::Function& function);

  [[nodiscard]] bool returns(const llvm::BasicBlock* block) const { return returning_.contains(block); }

  /// Lists the returning blocks. Each comes before its successors, except along a back edge, and each loop is
  /// contiguous.
  [[nodiscard]] llvm::ArrayRef<llvm::BasicBlock*> blocks() const { return order_; }
  [[nodiscard]] unsigned position(const llvm::BasicBlock* block) const { return positions_.lookup(block); }
  /// Whether `a` comes before `b` in the order of `blocks()`.
  [[nodiscard]] bool precedes(const llvm::Instruction& a, const llvm::Instruction& b) const;

  /// Whether an instruction comes after a loop, on the way to the return.
  [[nodiscard]] bool follows(const llvm::Instruction& instruction, const llvm::Loop& loop) const {
    return returns(instruction.getParent()) && !loop.contains(&instruction) &&
           position(instruction.getParent()) > position(loop.getHeader());
  }

  /// Returns the edges that leave a loop for a returning block.
  [[nodiscard]] llvm::SmallVector<llvm::Loop::Edge, 2> exits(const llvm::Loop& loop) const;
  [[nodiscard]] bool exits_only_at_latch(const llvm::Loop& loop) const;

  /// Returns the index of a loop's last iteration, assuming that the function returns. The result is null if the index
  /// is not known when the loop starts.
  const llvm::SCEV* last_iteration(const llvm::Loop& loop);

  [[nodiscard]] const llvm::Function& function() const { return *dominators_.getRoot()->getParent(); }
  llvm::DominatorTree& dominators() { return dominators_; }
  llvm::LoopInfo& loops() { return loops_; }
  llvm::ScalarEvolution& evolution() { return evolution_; }

 private:
  void add_in_order(llvm::ArrayRef<llvm::BasicBlock*> blocks, const llvm::Loop* level);

  llvm::TargetLibraryInfoImpl library_table_;
  llvm::TargetLibraryInfo library_;
  llvm::AssumptionCache assumptions_;
  llvm::DominatorTree dominators_;
  llvm::LoopInfo loops_;
  llvm::ScalarEvolution evolution_;
  BlockSet returning_;
  std::vector<llvm::BasicBlock*> order_;
  llvm::DenseMap<const llvm::BasicBlock*, unsigned> positions_;
};

}  // namespace ebb::compiler

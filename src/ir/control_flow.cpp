#include "ir/control_flow.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace ebb::compiler {

BlockSet returning_blocks(const Function& function) {
  BlockSet found;
  SmallVector<const BasicBlock*> pending;
  for (const BasicBlock& block : function)
    if (isa<ReturnInst>(block.getTerminator())) pending.push_back(&block);
  while (!pending.empty())
    if (const BasicBlock* block = pending.pop_back_val(); found.insert(block).second)
      append_range(pending, predecessors(block));
  return found;
}

ControlFlow::ControlFlow(Function& function)
    : library_table_(Triple(function.getParent()->getTargetTriple())),
      library_(library_table_, &function),
      assumptions_(function),
      dominators_(function),
      loops_(dominators_),
      evolution_(function, library_, assumptions_, dominators_, loops_),
      returning_(returning_blocks(function)) {
  add_in_order(to_vector(ReversePostOrderTraversal<Function*>(&function)), nullptr);
}

void ControlFlow::add_in_order(ArrayRef<BasicBlock*> blocks, const Loop* level) {
  for (BasicBlock* block : blocks) {
    Loop* loop = loops_.getLoopFor(block);
    if (!returns(block)) continue;
    if (loop == level) {
      positions_[block] = order_.size();
      order_.push_back(block);
    } else if (loop->getHeader() == block && loop->getParentLoop() == level) {
      LoopBlocksRPO inner(loop);
      inner.perform(&loops_);
      add_in_order(to_vector(inner), loop);
    }
  }
}

bool ControlFlow::precedes(const Instruction& a, const Instruction& b) const {
  return a.getParent() == b.getParent() ? a.comesBefore(&b) : position(a.getParent()) < position(b.getParent());
}

SmallVector<Loop::Edge, 2> ControlFlow::exits(const Loop& loop) const {
  SmallVector<Loop::Edge, 2> edges;
  loop.getExitEdges(edges);
  erase_if(edges, [&](const Loop::Edge& edge) { return !returns(edge.second); });
  return edges;
}

bool ControlFlow::exits_only_at_latch(const Loop& loop) const {
  const auto edges = exits(loop);
  return edges.size() == 1 && edges.front().first == loop.getLoopLatch() &&
         isa<BranchInst>(loop.getLoopLatch()->getTerminator());
}

const SCEV* ControlFlow::last_iteration(const Loop& loop) {
  const auto edges = exits(loop);
  const SCEV* last =
      edges.size() == 1 ? evolution_.getExitCount(&loop, edges.front().first) : evolution_.getBackedgeTakenCount(&loop);
  return isa<SCEVCouldNotCompute>(last) || evolution_.getTypeSizeInBits(last->getType()) > 64 ? nullptr : last;
}

}  // namespace ebb::compiler

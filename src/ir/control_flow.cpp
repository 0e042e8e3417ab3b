#include "ir/control_flow.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/LoopIterator.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/TargetParser/Triple.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

/// ScalarEvolution does not count `do {...} while (++i <= bound)` in 64 bits if the bound might be the largest integer.
/// That is the form of OpenMP's loops. With that bound the sum would overflow, which is undefined.
const SCEV* last_up_to_bound(const Loop& loop, ScalarEvolution& evolution) {
  using namespace PatternMatch;
  const auto& branch = cast<BranchInst>(*loop.getLoopLatch()->getTerminator());
  const auto* test = dyn_cast<ICmpInst>(branch.getCondition());
  Value* counter = nullptr;
  if (!test || !loop.isLoopInvariant(test->getOperand(1)) ||
      !match(test->getOperand(0), m_NSWAdd(m_Value(counter), m_One())) ||
      (loop.contains(branch.getSuccessor(0)) ? test->getPredicate() : test->getInversePredicate()) !=
          ICmpInst::ICMP_SLE)
    return evolution.getCouldNotCompute();
  const auto* moving = dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(counter));
  if (!moving || moving->getLoop() != &loop || !moving->getStepRecurrence(evolution)->isOne())
    return evolution.getCouldNotCompute();
  const SCEV* first = moving->getStart();
  return evolution.getMinusSCEV(evolution.getSMaxExpr(evolution.getSCEV(test->getOperand(1)), first), first);
}

}  // namespace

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
  const auto is_usable = [&] {
    return !isa<SCEVCouldNotCompute>(last) && evolution_.getTypeSizeInBits(last->getType()) <= 64;
  };
  if (!is_usable() && exits_only_at_latch(loop)) last = last_up_to_bound(loop, evolution_);
  return is_usable() ? last : nullptr;
}

}  // namespace ebb::compiler

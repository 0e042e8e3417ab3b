#include "prepare/normal_form.hpp"

#include <llvm/ADT/PostOrderIterator.h>
#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/control_flow.hpp"
#include "ir/passes.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool has_computed_goto(const Function& function) {
  return any_of(function,
                [](const BasicBlock& block) { return isa<IndirectBrInst, CallBrInst>(block.getTerminator()); });
}

/// Moves the edges from one predecessor to a block of their own.
void isolate_edge(BasicBlock* from, BasicBlock* to) {
  SplitBlockPredecessors(to, from, ".edge", static_cast<DominatorTree*>(nullptr));
}

void isolate_invoke_results(Function& function) {
  for (BasicBlock& block : function)
    if (auto* invoke = dyn_cast<InvokeInst>(block.getTerminator())) {
      if (!invoke->getNormalDest()->getSinglePredecessor()) isolate_edge(&block, invoke->getNormalDest());
      FoldSingleEntryPHINodes(invoke->getNormalDest());
    }
}

void isolate_exits(Function& function) {
  SmallVector<std::pair<BasicBlock*, unsigned>> exits;
  {
    ControlFlow flow(function);
    for (BasicBlock* block : flow.blocks())
      if (const Loop* loop = flow.loops().getLoopFor(block))
        for (const auto [index, successor] : enumerate(successors(block)))
          if (!loop->contains(successor) && flow.returns(successor)) exits.emplace_back(block, index);
  }
  for (const auto [block, index] : exits)
    if (BasicBlock* exit = block->getTerminator()->getSuccessor(index); !exit->getUniquePredecessor())
      isolate_edge(block, exit);
}

/// Rewrites phi(widen(a), widen(b)) as widen(phi(a, b)), so that the tape can store the value in its narrow type.
void narrow_phis(Function& function) {
  for (BasicBlock& block : function)
    for (PHINode& phi : make_early_inc_range(block.phis())) {
      const auto* model = dyn_cast<CastInst>(phi.getIncomingValue(0));
      const auto is_alike = [&](const Value* value) {
        return isa<CastInst>(value) && cast<CastInst>(value)->isSameOperationAs(model);
      };
      if (!isa_and_nonnull<SExtInst, ZExtInst, FPExtInst, SIToFPInst, UIToFPInst>(model) ||
          !all_of(phi.incoming_values(), is_alike))
        continue;
      PHINode* narrow =
          PHINode::Create(model->getSrcTy(), phi.getNumIncomingValues(), phi.getName(), phi.getIterator());
      for (const Use& wide : phi.incoming_values())
        narrow->addIncoming(cast<CastInst>(wide)->getOperand(0), phi.getIncomingBlock(wide));
      phi.replaceAllUsesWith(
          CastInst::Create(model->getOpcode(), narrow, phi.getType(), "", block.getFirstInsertionPt()));
      phi.eraseFromParent();
    }
}

}  // namespace

void fold_negations(Function& function) {
  using namespace PatternMatch;
  for (Instruction& negation : make_early_inc_range(instructions(function))) {
    Value* operand = nullptr;
    auto* comparison = match(&negation, m_Not(m_Value(operand))) ? dyn_cast<ICmpInst>(operand) : nullptr;
    if (comparison)
      ReplaceInstWithInst(&negation, new ICmpInst(comparison->getInversePredicate(), comparison->getOperand(0),
                                                  comparison->getOperand(1)));
  }
}

void make_reducible(Function& function) {
  removeUnreachableBlocks(function);
  const DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  ReversePostOrderTraversal<const Function*> order(&function);
  if (!containsIrreducibleCFG<const BasicBlock*>(order, loops) || has_computed_goto(function)) return;
  // LLVM's pass redirects only plain branches, so no cycle may be entered at a landing pad.
  SmallVector<std::pair<const BasicBlock*, const BasicBlock*>> back_edges;
  FindFunctionBackedges(function, back_edges);
  if (any_of(back_edges, [](const auto& edge) { return edge.second->isEHPad(); })) return;
  isolate_invoke_results(function);
  Passes("lower-switch,fix-irreducible").run(function);
}

void to_normal_form(Function& function) {
  make_reducible(function);
  if (has_computed_goto(function)) return;
  narrow_phis(function);
  Passes("mergereturn,loop-simplify").run(function);
  isolate_exits(function);
  isolate_invoke_results(function);
}

}  // namespace ebb::compiler

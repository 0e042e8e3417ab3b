#include "storage/versioning.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "core/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t largest_loop = 2000;

/// The `locate` operations of a loop whose flag does not change in it.
SmallVector<CallInst*> invariant_tests(const Loop& loop) {
  SmallVector<CallInst*> tests;
  std::size_t size = 0;
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block) {
      ++size;
      if (operation_of(instruction) == Operation::locate && !isa<Constant>(instruction.getOperand(0)) &&
          loop.isLoopInvariant(instruction.getOperand(0)))
        tests.push_back(cast<CallInst>(&instruction));
    }
  if (size > largest_loop) tests.clear();
  return tests;
}

void version(Loop& loop, ArrayRef<CallInst*> tests, DominatorTree& dominators, LoopInfo& loops) {
  BasicBlock* fork = loop.getLoopPreheader();
  BasicBlock* preheader = SplitBlock(fork, fork->getTerminator(), &dominators, &loops);
  ValueToValueMapTy copies;
  SmallVector<BasicBlock*> blocks;
  Loop* copy = cloneLoopWithPreheader(preheader, fork, &loop, copies, ".fast", &loops, &dominators, blocks);
  remapInstructionsInBlocks(blocks, copies);

  SmallVector<BasicBlock*> exits;
  loop.getUniqueExitBlocks(exits);
  for (BasicBlock* exit : exits)
    for (PHINode& phi : exit->phis())
      for (const unsigned index : seq(phi.getNumIncomingValues())) {
        if (!loop.contains(phi.getIncomingBlock(index))) continue;
        Value* copied = copies.lookup(phi.getIncomingValue(index));
        phi.addIncoming(copied ? copied : phi.getIncomingValue(index),
                        cast<BasicBlock>(copies[phi.getIncomingBlock(index)]));
      }

  IRBuilder<> builder(fork->getTerminator());
  SmallSetVector<Value*, 4> flags;
  for (CallInst* test : tests) {
    flags.insert(test->getArgOperand(0));
    cast<CallInst>(copies[test])->setArgOperand(0, builder.getTrue());
  }
  // A flag that the loop would not have looked at may be poison.
  builder.CreateCondBr(builder.CreateFreeze(builder.CreateAnd(flags.getArrayRef())), copy->getLoopPreheader(),
                       preheader);
  fork->getTerminator()->eraseFromParent();
}

}  // namespace

void version_on_shadows(Function& function) {
  DominatorTree dominators(function);
  LoopInfo loops(dominators);
  SmallVector<Loop*> chosen;
  for (Loop* loop : loops.getLoopsInPreorder())
    if (loop->isInnermost() && !invariant_tests(*loop).empty()) chosen.push_back(loop);
  // All the analysis comes first: a copy leaves the dominators of its exits out of date.
  for (Loop* loop : chosen) simplifyLoop(loop, &dominators, &loops, nullptr, nullptr, nullptr, false);
  for (Loop* loop : chosen) formLCSSA(*loop, dominators, &loops, nullptr);
  for (Loop* loop : chosen)
    if (const auto tests = invariant_tests(*loop); loop->isInnermost() && loop->getLoopPreheader() && !tests.empty())
      version(*loop, tests, dominators, loops);
}

}  // namespace ebb::compiler

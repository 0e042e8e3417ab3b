#include "extensions/cuda/plain_products.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral rare_mark = "ebb.rare";

bool qualifies(const Loop& loop) {
  bool has_products = false;
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block) {
      const Operation operation = operation_of(instruction);
      has_products |= operation == Operation::scale;
      if (operation != Operation::read_slot && instruction.mayHaveSideEffects()) return false;
    }
  return has_products && !getBooleanLoopAttribute(&loop, rare_mark) && loop.isInnermost() &&
         loop.isLoopSimplifyForm() && loop.getExitBlock() && loop.getExitingBlock() == loop.getLoopLatch();
}

void drop_guard(CallInst& scale) {
  IRBuilder<> builder(&scale);
  FastMathFlags flags;
  flags.setAllowContract();
  flags.setNoSignedZeros();
  builder.setFastMathFlags(flags);
  scale.replaceAllUsesWith(builder.CreateFMul(scale.getArgOperand(0), scale.getArgOperand(1)));
  scale.eraseFromParent();
}

void try_first(Loop& loop) {
  Function& function = *loop.getHeader()->getParent();
  BasicBlock* before = loop.getLoopPreheader();
  BasicBlock* exit = loop.getExitBlock();
  BasicBlock* test = BasicBlock::Create(function.getContext(), "plain.test", &function);
  ValueToValueMapTy copies;
  SmallVector<BasicBlock*> blocks;
  for (BasicBlock* block : loop.blocks())
    copies[block] = blocks.emplace_back(CloneBasicBlock(block, copies, ".plain", &function));
  copies[exit] = test;
  remapInstructionsInBlocks(blocks, copies);
  before->getTerminator()->replaceSuccessorWith(loop.getHeader(), blocks.front());
  loop.getHeader()->replacePhiUsesWith(before, test);

  IRBuilder<> builder(test);
  Value* has_nan = builder.getFalse();
  for (PHINode& result : exit->phis()) {
    Value* value = result.getIncomingValue(0);
    if (Value* copy = copies.lookup(value)) value = copy;
    result.addIncoming(value, test);
    if (!value->getType()->isFloatingPointTy()) continue;
    Value* frozen = builder.CreateFreeze(value);
    has_nan = builder.CreateOr(builder.CreateFCmpUNO(frozen, frozen), has_nan);
  }
  builder.CreateCondBr(has_nan, loop.getHeader(), exit, MDBuilder(function.getContext()).createUnlikelyBranchWeights());
  mark_rare(*loop.getLoopLatch()->getTerminator());
  for (BasicBlock* block : blocks)
    for (Instruction& instruction : make_early_inc_range(*block))
      if (operation_of(instruction) == Operation::scale) drop_guard(cast<CallInst>(instruction));
}

}  // namespace

void mark_rare(Instruction& latch) {
  LLVMContext& context = latch.getContext();
  const auto attribute = [&](StringRef name) { return MDNode::get(context, MDString::get(context, name)); };
  latch.setMetadata(LLVMContext::MD_loop,
                    makePostTransformationMetadata(context, nullptr, {},
                                                   {attribute(rare_mark), attribute("llvm.loop.unroll.disable")}));
}

void try_plain_products(Function& reverse) {
  if (reverse.getFnAttribute("no-nans-fp-math").getValueAsBool()) return;
  const LoopInfo loops{DominatorTree(reverse)};
  for (Loop* loop : filter_to_vector(loops.getLoopsInPreorder(), [](const Loop* any) { return qualifies(*any); }))
    try_first(*loop);
}

}  // namespace ebb::compiler

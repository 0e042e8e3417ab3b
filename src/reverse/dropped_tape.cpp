#include "reverse/dropped_tape.hpp"

#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cassert>

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The replay of a checkpoint throws if it does not fit in memory, and a rule's closure may throw anything.
bool may_throw(const CallInst& call, const Flow& flow) {
  const Function* callee = call.getCalledFunction();
  if (!callee || callee->hasFnAttribute(region_attribute)) return false;
  const StringRef support = flow.library().support_name(*callee);
  return support == "previous_step" || support == "propagate_foreign" ||
         (callee->getName().contains(".propagate") && !flow.active_separate_calls().empty());
}

BasicBlock* create_handler(BasicBlock& exit, Value& arena, const Library& library) {
  Function& function = *exit.getParent();
  IRBuilder<> builder(BasicBlock::Create(function.getContext(), "held", &function));
  if (!function.hasPersonalityFn())
    function.setPersonalityFn(
        cast<Constant>(function.getParent()
                           ->getOrInsertFunction("__gxx_personality_v0", FunctionType::get(builder.getInt32Ty(), true))
                           .getCallee()));
  LandingPadInst* pad = builder.CreateLandingPad(StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 1);
  pad->addClause(ConstantPointerNull::get(builder.getPtrTy()));
  builder.CreateCall(library.support("hold_exception"), {&arena, builder.CreateExtractValue(pad, 0)});
  builder.CreateBr(&exit);
  return pad->getParent();
}

}  // namespace

void skip_without_tape(BasicBlock& block, BasicBlock& rest, Value& arena, const Library& library) {
  Instruction* branch = block.getTerminator();
  assert(branch->getNumSuccessors() == 1 && "the block must lead straight to the sweep");
  IRBuilder<> builder(branch);
  builder.CreateCondBr(builder.CreateCall(library.support("has_tape"), &arena), branch->getSuccessor(0), &rest,
                       MDBuilder(block.getContext()).createLikelyBranchWeights());
  branch->eraseFromParent();
}

void hold_exceptions(BasicBlock& entry, BasicBlock& exit, Value& arena, const Flow& flow) {
  SetVector<BasicBlock*> blocks;
  blocks.insert(&entry);
  SmallVector<CallInst*> calls;
  for (std::size_t next = 0; next < blocks.size(); ++next) {
    if (blocks[next] == &exit) continue;
    for (BasicBlock* successor : successors(blocks[next])) blocks.insert(successor);
    for (Instruction& instruction : *blocks[next])
      if (auto* call = dyn_cast<CallInst>(&instruction); call && may_throw(*call, flow)) calls.push_back(call);
  }
  if (calls.empty()) return;
  BasicBlock* handler = create_handler(exit, arena, flow.library());
  for (CallInst* call : calls) changeToInvokeAndSplitBasicBlock(call, handler);
}

}  // namespace ebb::compiler

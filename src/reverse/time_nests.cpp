#include "reverse/time_nests.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "reverse/time_loop.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether a pointer moves on in some iterations of a loop, as the end of a vector does under `push_back`.
bool advances(const PHINode& pointer, const Loop& loop) {
  SmallSetVector<std::pair<const Value*, unsigned>, 16> sources;  // Each has its number of moves, up to one.
  sources.insert({pointer.getIncomingValueForBlock(loop.getLoopLatch()), 0});
  for (std::size_t next = 0; next < sources.size(); ++next) {
    const auto [source, moves] = sources[next];
    if (const auto* address = dyn_cast<GetElementPtrInst>(source)) sources.insert({address->getPointerOperand(), 1});
    if (const auto* phi = dyn_cast<PHINode>(source); phi && loop.contains(phi) && phi->getParent() != loop.getHeader())
      for (const Value* incoming : phi->incoming_values()) sources.insert({incoming, moves});
  }
  return sources.contains({&pointer, 1});
}

/// Whether an address or an index is computed from the counter of the loop, or of a loop around it.
bool follows_counter(const Value& value, const Loop& loop, ControlFlow& flow) {
  SmallSetVector<const Value*, 16> inputs;
  inputs.insert(&value);
  for (std::size_t next = 0; next < inputs.size(); ++next) {
    auto* input = dyn_cast<Instruction>(const_cast<Value*>(inputs[next]));
    if (!input || !loop.getOutermostLoop()->contains(input) || !input->getType()->isIntOrPtrTy()) continue;
    const auto* counter = isa<PHINode>(input) ? dyn_cast<SCEVAddRecExpr>(flow.evolution().getSCEV(input)) : nullptr;
    if (counter && counter->getLoop()->contains(&loop)) return true;
    if (isa<PHINode>(input) && input->getParent() == loop.getHeader() && advances(cast<PHINode>(*input), loop))
      return true;
    insert_all(inputs, input->operand_values());
  }
  return false;
}

bool steps_in_time(const Loop& loop, Knowledge& knowledge) {
  const Activity& activity = knowledge.activity;
  if (const auto* last = dyn_cast_or_null<SCEVConstant>(knowledge.root.last_iteration(loop));
      last && last->getAPInt().ult(fewest_steps))
    return false;
  bool has_sweep = false;
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& instruction : *block) {
      SmallVector<const Value*> places;
      for (const Activity::Traffic& access : activity.traffic(instruction))
        if (access.writes && access.has_numbers) places.push_back(access.address);
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call && call->getCalledFunction() && activity.moves_numbers(*call->getCalledFunction()))
        append_range(places, call->operand_values());
      if (any_of(places, [&](const Value* place) { return follows_counter(*place, loop, knowledge.root); }))
        return false;
      has_sweep |= !places.empty() && (call || knowledge.root.loops().getLoopFor(block) != &loop);
    }
  return has_sweep && knowledge.independence.carries_memory(loop);
}

/// Returns how deep the loops within a loop are nested.
unsigned height_of(const Loop& loop) {
  unsigned height = 0;
  for (const Loop* inner : loop) height = std::max(height, height_of(*inner) + 1);
  return height;
}

/// Whether a loop holds all the deep work of an outermost loop whose iterations are independent, as when a batch is
/// repeated. One iteration of the outer loop may then be too large to tape.
bool is_batch(const Loop& loop, Knowledge& knowledge) {
  constexpr unsigned deep = 2;
  const Loop& outer = *loop.getParentLoop();
  return outer.isOutermost() && !isa_and_nonnull<SCEVConstant>(knowledge.root.last_iteration(loop)) &&
         all_of(outer, [&](const Loop* inner) { return (height_of(*inner) >= deep) == (inner == &loop); }) &&
         !knowledge.independence.carries_memory(outer);
}

/// Inlining saves and restores the stack around a whole callee that has arrays of variable length. That is of no use if
/// each of them has a scope of its own, and it would keep the callee's time loop from being joined.
void erase_idle_stack_saves(ControlFlow& flow) {
  const auto is_call_of = [](const Value* value, Intrinsic::ID id) {
    return isa<IntrinsicInst>(value) && cast<IntrinsicInst>(value)->getIntrinsicID() == id;
  };
  SmallVector<Instruction*> saves;
  SmallPtrSet<const Instruction*, 4> used;
  for (BasicBlock* block : flow.blocks())
    for (Instruction& instruction : *block) {
      if (is_call_of(&instruction, Intrinsic::stacksave)) saves.push_back(&instruction);
      if (!isa<AllocaInst>(instruction)) continue;
      const auto comes_first = [&](const User* other) { return flow.dominators().dominates(other, &instruction); };
      const auto innermost = find_if(reverse(saves), [&](const Instruction* save) {
        return comes_first(save) && none_of(save->users(), comes_first);
      });
      if (innermost != saves.rend()) used.insert(*innermost);
    }
  for (Instruction* save : saves) {
    if (used.contains(save) ||
        !all_of(save->users(), [&](const User* user) { return is_call_of(user, Intrinsic::stackrestore); }))
      continue;
    for (User* restore : to_vector(save->users())) cast<Instruction>(restore)->eraseFromParent();
    save->eraseFromParent();
  }
}

/// An array of variable length would not outlive a pause between two steps, because its stack frame ends there.
bool allocates_on_stack(const Loop& loop, const Loop& apart_from) {
  return any_of(loop.blocks(), [&](const BasicBlock* block) {
    return !apart_from.contains(block) && any_of(*block, [](const Instruction& instruction) {
      const auto* call = dyn_cast<IntrinsicInst>(&instruction);
      return isa<AllocaInst>(instruction) || (call && call->getIntrinsicID() == Intrinsic::stacksave);
    });
  });
}

/// The outer loop keeps its header, by which the later steps find its original.
void join(BasicBlock& inner_header) {
  Function& function = *inner_header.getParent();
  DominatorTree dominators(function);
  const LoopInfo loops(dominators);
  const Loop& inner = *loops.getLoopFor(&inner_header);
  const Loop& outer = *inner.getParentLoop();
  BasicBlock* header = outer.getHeader();
  Instruction* start = outer.getLoopPreheader()->getTerminator();
  const std::array latches{outer.getLoopLatch(), inner.getLoopLatch()};

  // A step that resumes skips the code before the inner loop, so the values of that code pass through variables.
  SmallVector<Instruction*> skipped;
  for (auto* node = dominators.getNode(&inner_header)->getIDom(); outer.contains(node->getBlock());
       node = node->getIDom())
    for (Instruction& value : *node->getBlock())
      if (value.isUsedOutsideOfBlock(node->getBlock())) skipped.push_back(&value);
  SmallVector<AllocaInst*> variables;
  for (Instruction* value : skipped) variables.push_back(DemoteRegToStack(*value));
  for (BasicBlock* block : {header, &inner_header})
    for (PHINode& phi : make_early_inc_range(block->phis()))
      if (AllocaInst* variable = DemotePHIToStack(&phi)) variables.push_back(variable);
  AllocaInst* resumes =
      variables.emplace_back(create_variable(function, Type::getInt1Ty(function.getContext()), "resumes"));
  IRBuilder<> builder(start->getParent(), start->getParent()->getFirstNonPHIOrDbgOrAlloca());
  for (AllocaInst* variable : variables)
    builder.CreateStore(Constant::getNullValue(variable->getAllocatedType()), variable);

  BasicBlock* before = header->splitBasicBlock(header->begin(), "before");
  header->getTerminator()->eraseFromParent();
  builder.SetInsertPoint(header);
  builder.CreateCondBr(builder.CreateLoad(builder.getInt1Ty(), resumes), &inner_header, before);
  BasicBlock* latch = BasicBlock::Create(function.getContext(), "next_step", &function);
  BranchInst::Create(header, latch)
      ->copyMetadata(*latches[0]->getTerminator(), {LLVMContext::MD_dbg, LLVMContext::MD_loop});
  for (BasicBlock* old : latches) {
    const bool is_inner = old == latches[1];
    BasicBlock* edge = BasicBlock::Create(function.getContext(), "stepped", &function);
    old->getTerminator()->replaceSuccessorWith(is_inner ? &inner_header : header, edge);
    old->getTerminator()->setMetadata(LLVMContext::MD_loop, nullptr);
    builder.SetInsertPoint(edge);
    builder.CreateStore(builder.getInt1(is_inner), resumes);
    builder.CreateBr(latch);
  }
  dominators.recalculate(function);
  PromoteMemToReg(variables, dominators);
}

}  // namespace

bool join_time_nests(ControlFlow& flow, ArrayRef<Loop*> separated, const LinearFunction& linear, Knowledge& knowledge) {
  erase_idle_stack_saves(flow);
  SmallVector<BasicBlock*> headers;
  SmallPtrSet<const Loop*, 4> joined;
  for (const Loop* loop : flow.loops().getLoopsInPreorder()) {
    if (!flow.returns(loop->getHeader()) || is_contained(separated, loop)) continue;
    if (!loop->isOutermost()) {
      if (!joined.contains(loop->getParentLoop()) || allocates_on_stack(*loop->getParentLoop(), *loop)) continue;
      const Loop& original = *knowledge.original_of(loop, linear);
      const bool is_time_loop = steps_in_time(original, knowledge);
      if (is_time_loop || is_batch(original, knowledge)) headers.push_back(loop->getHeader());
      if (!is_time_loop) continue;
    }
    joined.insert(loop);
  }
  for (BasicBlock* header : headers) join(*header);
  return !headers.empty();
}

}  // namespace ebb::compiler

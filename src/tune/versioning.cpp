#include "tune/versioning.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <cassert>

#include "ir/operations.hpp"
#include "ir/program.hpp"
#include "tune/gather.hpp"
#include "tune/order.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr std::size_t largest_loop = 2000;

/// An iteration's index, which counts forwards unless it is turned round.
struct Index {
  Instruction* value;
  Value* last;

  void turn_round() const {
    IRBuilder<> builder(value);
    value->replaceAllUsesWith(builder.CreateSub(last, value->getOperand(0), "iteration", true, true));
  }
};

struct Plan {
  Loop* loop;
  SmallVector<CallInst*> tests;
  Value* is_apart = nullptr;  ///< If not null, the fast copy runs forwards.
  SmallVector<Stencil> stencils;
  SmallVector<Instruction*> parallel;  ///< This lists all the accesses if they need no further check to vectorise.
};

Plan make_plan(Loop& loop, bool is_unordered, ControlFlow& flow) {
  Plan plan{&loop};
  std::size_t size = 0;
  for (BasicBlock* block : loop.blocks())
    for (Instruction& instruction : *block) {
      ++size;
      if (is_invariant_test(instruction, loop)) plan.tests.push_back(cast<CallInst>(&instruction));
    }
  if (size > largest_loop) return {&loop};
  const auto accesses = is_unordered ? find_accesses(loop, flow.evolution()) : std::nullopt;
  if (!accesses) return plan;
  const auto conditions = conditions_for_any_order(*accesses, flow.evolution());
  if (!conditions) return plan;
  SmallVector<Stencil> stencils;
  if (loop.getNumBlocks() == 1) stencils = find_stencils(*accesses, flow.evolution());
  plan.is_apart = test_conditions(*conditions, stencils.empty(), loop, flow);
  if (!plan.is_apart || loop.getNumBlocks() > 1) return plan;
  plan.stencils = std::move(stencils);
  // Accumulations may still overlap. That is harmless if each adds a whole vector before the next begins.
  if (all_of(*accesses,
             [](const LoopAccess& access) { return access.kind == LoopAccess::Kind::read || access.is_contiguous(); }))
    for (const LoopAccess& access : *accesses) plan.parallel.push_back(access.instruction);
  return plan;
}

void carry_out(Plan& plan, const Index* index, ControlFlow& flow) {
  IRBuilder<> builder(plan.loop->getLoopPreheader()->getTerminator());
  SmallSetVector<Value*, 4> flags;
  if (plan.is_apart) flags.insert(plan.is_apart);
  for (const CallInst* test : plan.tests) flags.insert(test->getArgOperand(0));
  flags.remove(builder.getTrue());
  if (index && !plan.is_apart) index->turn_round();
  ValueToValueMapTy copies;
  if (!flags.empty()) copy_loop(*plan.loop, builder.CreateAnd(flags.getArrayRef()), copies, flow);
  if (index && plan.is_apart && !flags.empty()) index->turn_round();

  const auto fast = [&](Instruction* original) {
    return flags.empty() ? original : cast<Instruction>(copies[original]);
  };
  for (CallInst* test : plan.tests) fast(test)->replaceAllUsesWith(fast(test)->getOperand(1));
  if (!plan.parallel.empty()) declare_parallel(map_to_vector(plan.parallel, fast));
  for (Stencil& stencil : plan.stencils)
    for (auto& point : stencil.points) point.second = fast(point.second);
}

}  // namespace

void copy_loop(Loop& loop, Value* is_fast, ValueToValueMapTy& copies, ControlFlow& flow) {
  assert(loop.getLoopPreheader() && loop.getLoopLatch() && "the loop must be in simplified form");
  BasicBlock* fork = loop.getLoopPreheader();
  BasicBlock* preheader = SplitBlock(fork, fork->getTerminator(), &flow.dominators(), &flow.loops());
  SmallVector<BasicBlock*> blocks;
  Loop* copy =
      cloneLoopWithPreheader(preheader, fork, &loop, copies, ".fast", &flow.loops(), &flow.dominators(), blocks);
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
  // A flag that the loop would not have looked at may be poison.
  IRBuilder<> builder(fork->getTerminator());
  builder.CreateCondBr(builder.CreateFreeze(is_fast), copy->getLoopPreheader(), preheader);
  fork->getTerminator()->eraseFromParent();
  keep_scalar(*loop.getLoopLatch()->getTerminator());
}

void version_loops(Function& function) {
  ControlFlow flow(function);
  MapVector<const Loop*, Index> indices;
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    if (operation_of(instruction) != Operation::either_order) continue;
    const Index index{BinaryOperator::CreateAdd(instruction.getOperand(0), ConstantInt::get(instruction.getType(), 0),
                                                "iteration", instruction.getIterator()),
                      instruction.getOperand(1)};
    instruction.replaceAllUsesWith(index.value);
    instruction.eraseFromParent();
    const Loop* loop = flow.loops().getLoopFor(index.value->getParent());
    if (!loop || !loop->isInnermost() || !loop->isLoopSimplifyForm() || !indices.insert({loop, index}).second)
      index.turn_round();
  }
  // All the analysis comes first: a copy leaves the dominators of its exits out of date.
  SmallVector<Plan> plans;
  for (Loop* loop : flow.loops().getLoopsInPreorder())
    if (loop->isInnermost() && loop->isLoopSimplifyForm())
      plans.push_back(make_plan(*loop, indices.contains(loop) && !function.hasFnAttribute(width_attribute), flow));
  for (Loop* loop : flow.loops()) formLCSSARecursively(*loop, flow.dominators(), &flow.loops(), nullptr);
  for (Plan& plan : plans) {
    const auto* index = indices.find(plan.loop);
    carry_out(plan, index == indices.end() ? nullptr : &index->second, flow);
  }
  for (const Plan& plan : plans) for_each(plan.stencils, gather);
}

}  // namespace ebb::compiler

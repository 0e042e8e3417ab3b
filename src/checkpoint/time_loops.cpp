#include "checkpoint/time_loops.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include <cassert>

#include "checkpoint/late_frees.hpp"
#include "checkpoint/outline.hpp"
#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns the blocks of the innermost loops within `loop`, including those in the parallel regions that it calls.
SmallVector<const BasicBlock*> busiest_blocks(const Loop& loop) {
  SmallVector<const BasicBlock*> blocks;
  const auto add = [&](ArrayRef<const Loop*> loops) {
    for (const Loop* inner : loops)
      if (inner != &loop && inner->isInnermost()) append_range(blocks, inner->blocks());
  };
  add(loop.getLoopsInPreorder());
  for (const BasicBlock* block : loop.blocks())
    for (const Instruction& call : *block)
      if (Function* region = called_region(call)) add(LoopInfo(DominatorTree(*region)).getLoopsInPreorder());
  return blocks;
}

bool is_carried_number(const Instruction& instruction) {
  const auto* phi = dyn_cast<PHINode>(&instruction);
  return phi && phi->getType()->isFloatingPointTy() && is_contained(phi->blocks(), phi->getParent());
}

/// Returns how many bytes the inner loops store for each operation of arithmetic. It is zero if their time goes on
/// something else: a library call, a branch, or waiting for the number that an iteration hands to the next.
double bytes_per_operation(const Loop& loop, const Library& library) {
  constexpr int per_division = 4;
  std::uint64_t bytes = 0;
  std::uint64_t operations = 0;
  for (const BasicBlock* block : busiest_blocks(loop))
    for (const Instruction& instruction : *block) {
      const auto* call = dyn_cast<CallInst>(&instruction);
      if ((call && call->getCalledFunction() == library.support("next_record")) || is_carried_number(instruction))
        return 0;
      if (operation_of(instruction) == Operation::write_slot) {
        bytes += block->getDataLayout().getTypeAllocSize(call->getArgOperand(5)->getType());
      } else if (instruction.getType()->isFloatingPointTy() && isa<BinaryOperator, CallInst>(instruction) &&
                 !instruction.use_empty()) {
        if (call && !is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::fabs}, call->getIntrinsicID()))
          return 0;
        operations += instruction.getOpcode() == Instruction::FDiv ? per_division : 1;
      }
    }
  return static_cast<double>(bytes) / std::max(1.0, static_cast<double>(operations));
}

/// Discards, after each step of a sweep that does not tape, whatever its callees have allocated on the tape.
void rewind_each_step(Function& sweep, const Library& library) {
  Value* arena = sweep.getArg(2);
  if (none_of(arena->users(), [](const User* user) { return cast<Instruction>(user)->mayWriteToMemory(); })) return;
  Value* mark = IRBuilder<>(sweep.getEntryBlock().getTerminator()).CreateCall(library.support("mark"), arena);
  BasicBlock* header = sweep.getEntryBlock().getSingleSuccessor();
  IRBuilder<>(header, header->getFirstInsertionPt()).CreateCall(library.support("rewind"), {arena, mark});
  for (BasicBlock& block : sweep)
    if (isa<ReturnInst>(block.getTerminator()))
      IRBuilder<>(block.getTerminator()).CreateCall(library.support("rewind"), {arena, mark});
}

/// Builds the detail::TimeLoop that describes the loop to the runtime.
Constant* describe(const TimeLoop& time, std::array<Function*, 2> sweeps, std::uint64_t state_bytes, bool is_followed,
                   double tape_per_operation) {
  constexpr double bound_by_tape = 1;
  constexpr double worth_replaying = 1.5;
  IRBuilder<> constants(time.record->getContext());
  Constant* facts = ConstantStruct::getAnon(
      {sweeps[0], sweeps[1], time.description, constants.getInt64(state_bytes),
       cast<Constant>(time.record->getArgOperand(2)), constants.getInt8(is_followed),
       constants.getInt8(tape_per_operation > bound_by_tape), constants.getInt8(tape_per_operation > worth_replaying),
       constants.getInt8(time.replay.is_last_resort()), constants.getInt8(time.replay.fears_frees)});
  return new GlobalVariable(*time.record->getModule(), facts->getType(), true, GlobalValue::PrivateLinkage, facts,
                            "ebb.loop");
}

void add_hand_over(const TimeLoop& time, Constant* facts, const LoopInterface& interface, const Library& library) {
  CallInst& record = *time.record;
  Function& thunk = *record.getFunction();
  BasicBlock* header = record.getParent();
  BasicBlock* rest = header->splitBasicBlock(&record);
  BasicBlock* hand_over = BasicBlock::Create(thunk.getContext(), "hand_over", &thunk);
  header->getTerminator()->eraseFromParent();
  IRBuilder<> builder(header);
  Value* cursor = record.getArgOperand(1);
  SmallVector<Value*> arguments{record.getArgOperand(0),
                                cursor,
                                facts,
                                time.counter,
                                time.last ? time.last : builder.getInt64(-1),
                                create_variable(thunk, builder.getInt64Ty(), "start")};
  builder.CreateCondBr(builder.CreateCall(library.support("goes_on_taping"), arguments), rest, hand_over,
                       MDBuilder(thunk.getContext()).createLikelyBranchWeights());
  builder.SetInsertPoint(hand_over);
  append_range(arguments, interface.pack(builder));
  builder.CreateCall(library.support("hand_over"), arguments);
  interface.leave(arguments.back(), builder);
  ReplaceInstWithInst(&record, CallInst::Create(library.support("next_step"), {cursor, record.getArgOperand(2)}));
}

}  // namespace

std::vector<Function*> add_checkpoints(ArrayRef<TimeLoop> loops, const AllHalves& all, const Library& library) {
  std::vector<Function*> made;
  if (loops.empty()) return made;
  const Halves& halves = all.front().second;
  Function& thunk = *halves.primal;
  Value* arena = loops.front().record->getArgOperand(0);
  // A replay uses the variables after their scopes have ended, so the lifetime markers must go.
  for (Instruction& marker : make_early_inc_range(instructions(thunk)))
    if (marker.isLifetimeStartOrEnd()) marker.eraseFromParent();

  ControlFlow flow(thunk);
  std::vector<std::pair<LoopInterface, Constant*>> outlined;
  for (const TimeLoop& time : loops) {
    assert(flow.loops().getLoopFor(time.record->getParent()) && "a record is allocated inside its loop");
    Loop& loop = *flow.loops().getLoopFor(time.record->getParent());
    formLCSSA(loop, flow.dominators(), &flow.loops(), nullptr);
    LoopInterface interface(loop, flow, *time.counter, *time.record);
    std::array<Function*, 2> sweeps{};
    bool is_light = true;
    for (const bool tapes : {false, true}) {
      Instrumenter instrumenter(time.replay, all, library, tapes);
      const auto [sweep, copies] = interface.outline(tapes, *halves.linear, library);
      instrumenter.run(*sweep, copies, true);
      if (!tapes) rewind_each_step(*sweep, library);
      sweeps[tapes] = made.emplace_back(sweep);
      append_range(made, instrumenter.callees());
      is_light &= instrumenter.is_light();
    }
    const bool is_followed = any_of(loops, [&](const TimeLoop& other) { return flow.follows(*other.record, loop); });
    Constant* facts = describe(time, sweeps, interface.state_bytes(), is_followed,
                               is_light && !time.replay.is_last_resort() ? bytes_per_operation(loop, library) : 0);
    outlined.emplace_back(std::move(interface), facts);
  }
  for (const auto [time, entry] : zip_equal(loops, outlined)) add_hand_over(time, entry.second, entry.first, library);
  append_range(made, defer_late_frees(loops, all, *arena, library));
  position_calls(thunk);
  return made;
}

}  // namespace ebb::compiler

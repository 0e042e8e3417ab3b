#include "reverse/extremes.hpp"

#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct Extreme {
  PHINode* running;
  SelectInst* choice;
  LoadInst* candidate;
};

/// Matches a loop whose only linear instructions are the phi, the load and the select of a running extreme.
std::optional<Extreme> find_extreme(const Loop& loop, const LinearSet& linear) {
  SmallVector<Instruction*> found;
  for (BasicBlock* block : loop.blocks())
    copy_if(make_pointer_range(*block), std::back_inserter(found),
            [&](const Instruction* any) { return linear.contains(any); });
  if (found.size() != 3) return std::nullopt;
  const Extreme extreme{dyn_cast<PHINode>(found[0]), dyn_cast<SelectInst>(found[2]), dyn_cast<LoadInst>(found[1])};
  const auto is_chosen = [&](const Value* value) {
    return value && value->hasOneUse() && value->user_back() == extreme.choice;
  };
  const bool fits = is_chosen(extreme.running) && is_chosen(extreme.candidate) &&
                    extreme.running->getParent() == loop.getHeader() &&
                    extreme.running->getIncomingValueForBlock(loop.getLoopLatch()) == extreme.choice;
  return fits ? std::optional(extreme) : std::nullopt;
}

void sink(const Extreme& extreme, const Loop& loop, BasicBlock& exit, LinearSet& linear, Value& arena) {
  IRBuilder<> builder(&exit, exit.getFirstInsertionPt());
  builder.SetCurrentDebugLocation(extreme.candidate->getDebugLoc());
  // Gives what a value was in the last iteration that won, or zero if none did.
  const auto of_winner = [&](Value* value) -> Value* {
    PHINode* best = PHINode::Create(value->getType(), 2, "best", loop.getHeader()->begin());
    const bool keeps_if_true = extreme.choice->getTrueValue() == extreme.running;
    Value* choice = SelectInst::Create(extreme.choice->getCondition(), keeps_if_true ? best : value,
                                       keeps_if_true ? value : best, "", extreme.choice->getIterator());
    best->addIncoming(Constant::getNullValue(value->getType()), loop.getLoopPreheader());
    best->addIncoming(choice, loop.getLoopLatch());
    PHINode* result = PHINode::Create(value->getType(), 1, "winner", exit.begin());
    result->addIncoming(choice, loop.getLoopLatch());
    return result;
  };
  Value* address = extreme.candidate->getPointerOperand();
  SmallVector<Value*> place{builder.getTrue(),
                            address,
                            PoisonValue::get(builder.getPtrTy()),
                            &arena,
                            builder.getInt8(0),
                            builder.getInt8(static_cast<std::uint8_t>(Fallback::discard))};
  if (operation_of(*address) == Operation::locate)
    place.assign(cast<CallInst>(address)->arg_begin(), cast<CallInst>(address)->arg_end());
  Value* has_winner = of_winner(builder.getTrue());
  place[0] = loop.isLoopInvariant(place[0]) ? builder.CreateLogicalAnd(has_winner, place[0]) : of_winner(place[0]);
  for (const unsigned index : {1, 2})
    if (!isa<Constant>(place[index])) place[index] = of_winner(place[index]);

  extreme.candidate->setOperand(0, emit(builder, Operation::locate, builder.getPtrTy(), place));
  extreme.candidate->moveBefore(*builder.GetInsertBlock(), builder.GetInsertPoint());
  Value* result = builder.CreateSelect(has_winner, extreme.candidate,
                                       extreme.running->getIncomingValueForBlock(loop.getLoopPreheader()));
  linear.insert(result);
  for (PHINode& leaving : exit.phis())
    if (leaving.getIncomingValue(0) == extreme.choice) leaving.replaceAllUsesWith(result);
  extreme.choice->replaceUsesOfWith(extreme.candidate, extreme.running);
}

}  // namespace

void sink_extremes(ControlFlow& flow, LinearSet& linear, Value& arena) {
  for (const Loop* loop : flow.loops().getLoopsInPreorder())
    if (const auto extreme =
            loop->isInnermost() && flow.exits_only_at_latch(*loop) ? find_extreme(*loop, linear) : std::nullopt)
      sink(*extreme, *loop, *flow.exits(*loop).front().second, linear, arena);
}

}  // namespace ebb::compiler

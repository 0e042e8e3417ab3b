#include "reverse/sweep.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

class SweepBuilder {
 public:
  SweepBuilder(const Scope& scope, const Route& route, const LinearSet& linear, Tape& tape, Adjoints& adjoints)
      : scope_(scope),
        route_(route),
        linear_(linear),
        tape_(tape),
        adjoints_(adjoints),
        builder_(scope.primal->getContext()) {}

  Sweep run() {
    for (const auto& entry : route_.turns()) blocks_[entry.first] = create_block(entry.first->getName() + ".reverse");
    for (const auto& entry : scope_.loops)
      loops_[entry.first].preheader = create_block(entry.first->getName() + ".enter");
    for (const auto& [loop, reversed] : scope_.loops) open_loop(*loop, reversed);
    exit_ = create_block("swept");
    for (const auto& [block, turn] : route_.turns()) reverse_block(*block, turn);
    return {blocks_[route_.last()], exit_};
  }

 private:
  struct LoopState {
    BasicBlock* preheader;
    PHINode* step;  ///< How many iterations have been reversed.
    Value* last;
  };

  using PhiAdjoints = SmallVector<std::pair<PHINode*, Value*>>;

  BasicBlock* create_block(const Twine& name) {
    return BasicBlock::Create(builder_.getContext(), name, scope_.propagate);
  }

  BasicBlock* destination(BasicBlock* block, const Loop* level) {
    const auto next = route_.approach(block, level);
    return isa<Loop*>(next) ? loops_[cast<Loop*>(next)].preheader : blocks_[cast<BasicBlock*>(next)];
  }

  void branch(Value* selector, ArrayRef<BasicBlock*> choices) {
    assert((choices.size() == 1 || selector) && "a choice between several blocks needs a selector");
    if (choices.size() == 1) {
      builder_.CreateBr(choices.front());
    } else if (selector->getType()->isIntegerTy(1)) {
      builder_.CreateCondBr(selector, choices[1], choices[0]);
    } else {
      SwitchInst* choice = builder_.CreateSwitch(selector, choices.back());
      for (const auto [index, block] : enumerate(choices.drop_back()))
        choice->addCase(ConstantInt::get(cast<IntegerType>(selector->getType()), index), block);
    }
  }

  /// The last iteration is entered at the exit that it took, and all the others at the latch.
  void open_loop(Loop& loop, const ReversedLoop& reversed) {
    LoopState& state = loops_[&loop];
    BasicBlock* header = create_block(loop.getName() + ".iterate");
    builder_.SetInsertPoint(state.preheader);
    builder_.SetCurrentDebugLocation(loop.getStartLoc());
    builder_.CreateBr(header);
    const Tape::LoopEnd end = tape_.enter(loop, *state.preheader);
    builder_.SetInsertPoint(header);
    state.last = end.last;
    state.step = builder_.CreatePHI(builder_.getInt64Ty(), 2, "step");
    state.step->addIncoming(builder_.getInt64(0), state.preheader);
    // A derivative that is written as C++ always runs its loops backwards, but the writer finds them by `either_order`.
    const StringRef name = scope_.loops.find(&loop)->second.counter->getName();
    tape_.begin_iteration(
        loop,
        route_.is_unordered(loop) || scope_.is_text
            ? emit(builder_, Operation::either_order, builder_.getInt64Ty(), {state.step, end.last}, name)
            : builder_.CreateSub(end.last, state.step, name, true, true),
        builder_);

    const auto ways_in =
        map_to_vector(reversed.exits, [&](const Loop::Edge& exit) { return destination(exit.first, &loop); });
    if (BasicBlock* latch = blocks_[loop.getLoopLatch()]; ways_in.size() > 1 || ways_in.front() != latch) {
      BasicBlock* first = create_block(loop.getName() + ".last");
      builder_.CreateCondBr(builder_.CreateIsNull(state.step), first, latch);
      builder_.SetInsertPoint(first);
    }
    branch(end.exit, ways_in);
  }

  void reverse_block(BasicBlock& block, const Turn& turn) {
    Loop* level = scope_.flow.loops().getLoopFor(&block);
    const auto primal = [&](Value* value) { return tape_.get(*value, level, builder_); };
    builder_.SetInsertPoint(blocks_[&block]);
    builder_.SetCurrentDebugLocation(block.getTerminator()->getDebugLoc());
    PhiAdjoints phis;
    for (Instruction* instruction : filter_to_vector(make_pointer_range(reverse(block)),
                                                     [&](Instruction* any) { return linear_.contains(any); })) {
      if (auto* phi = dyn_cast<PHINode>(instruction)) {
        phis.emplace_back(phi, adjoints_.take(*phi, builder_));
      } else {
        builder_.SetCurrentDebugLocation(instruction->getDebugLoc());
        adjoints_.transpose(*instruction, primal, builder_);
      }
    }
    if (&block == route_.first()) return branch(nullptr, exit_);
    if (level && level->getHeader() == &block) return close_loop(*level, phis);
    Value* selector = turn.selector ? primal(turn.selector) : nullptr;
    branch(selector,
           map_to_vector(turn.choices, [&](BasicBlock* from) { return edge(phis, from, destination(from, level)); }));
  }

  void close_loop(Loop& loop, const PhiAdjoints& phis) {
    const LoopState& state = loops_[&loop];
    for (const PHINode* phi : make_first_range(phis))
      if (Value* next = phi->getIncomingValueForBlock(loop.getLoopLatch()); linear_.contains(next))
        adjoints_.variables().carry(*next);
    BasicBlock* again = edge(phis, loop.getLoopLatch(), state.step->getParent());
    state.step->addIncoming(builder_.CreateAdd(state.step, builder_.getInt64(1), "", true, true), again);
    branch(builder_.CreateICmpEQ(state.step, state.last),
           {again, edge(phis, loop.getLoopPreheader(), blocks_[loop.getLoopPreheader()])});
  }

  /// Returns a new block that transposes the phis for the edge from `from`, and then goes to `next`.
  /// y = phi [a, from], ...   =>   da += dy
  BasicBlock* edge(const PhiAdjoints& phis, BasicBlock* from, BasicBlock* next) {
    const IRBuilderBase::InsertPointGuard guard(builder_);
    BasicBlock* block = create_block(from->getName() + ".edge");
    builder_.SetInsertPoint(block);
    for (const auto& [phi, adjoint] : phis) adjoints_.add(*phi->getIncomingValueForBlock(from), adjoint, builder_);
    builder_.CreateBr(next);
    return block;
  }

  const Scope& scope_;
  const Route& route_;
  const LinearSet& linear_;
  Tape& tape_;
  Adjoints& adjoints_;
  IRBuilder<> builder_;
  DenseMap<const BasicBlock*, BasicBlock*> blocks_;
  DenseMap<const Loop*, LoopState> loops_;
  BasicBlock* exit_ = nullptr;
};

}  // namespace

Sweep build_sweep(const Scope& scope, const Route& route, const LinearSet& linear, Tape& tape, Adjoints& adjoints) {
  return SweepBuilder(scope, route, linear, tape, adjoints).run();
}

}  // namespace ebb::compiler

#include "reverse/route.hpp"

#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/ScalarEvolutionExpander.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"
#include "reverse/idle_iterations.hpp"
#include "reverse/sums.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

PHINode* create_counter(Loop& loop, Value* is_idle) {
  IRBuilder<> builder(loop.getHeader(), loop.getHeader()->begin());
  PHINode* counter = builder.CreatePHI(builder.getInt64Ty(), 2, "iteration");
  builder.SetInsertPoint(loop.getLoopLatch()->getTerminator());
  Value* step = is_idle ? builder.CreateZExt(builder.CreateNot(is_idle), builder.getInt64Ty()) : builder.getInt64(1);
  Value* next = builder.CreateAdd(counter, step, "", true, true);
  for (BasicBlock* from : predecessors(loop.getHeader()))
    counter->addIncoming(loop.contains(from) ? next : builder.getInt64(0), from);
  return counter;
}

/// Computes an induction variable as start + step * counter.
Value* create_formula(PHINode& induction, Value& step, PHINode& counter, const Loop& loop) {
  IRBuilder<> builder(loop.getHeader(), loop.getHeader()->getFirstInsertionPt());
  Value* start = induction.getIncomingValueForBlock(loop.getLoopPreheader());
  Value* distance = builder.CreateMul(builder.CreateTrunc(&counter, step.getType()), &step);
  return induction.getType()->isPointerTy() ? builder.CreatePtrAdd(start, distance, induction.getName())
                                            : builder.CreateAdd(start, distance, induction.getName());
}

bool has_exact_formula(const SCEVAddRecExpr& recurrence) {
  const auto* step = dyn_cast<SCEVConstant>(recurrence.getOperand(1));
  if (recurrence.getType()->isPointerTy()) return step && step->getAPInt().isStrictlyPositive();
  if (recurrence.getType()->isIntegerTy(64)) return recurrence.getStart()->isZero() && step && step->isOne();
  return recurrence.hasNoSignedWrap();
}

/// Like `create_formula`, for a variable that does not wrap. The arithmetic needs no casts when it is written as C++.
Value* create_exact_formula(PHINode& induction, Value& step, PHINode& counter, const Loop& loop) {
  using namespace PatternMatch;
  IRBuilder<> builder(loop.getHeader(), loop.getHeader()->getFirstInsertionPt());
  if (induction.getType()->isPointerTy())
    return builder.CreateGEP(ArrayType::get(builder.getInt8Ty(), cast<ConstantInt>(step).getZExtValue()),
                             induction.getIncomingValueForBlock(loop.getLoopPreheader()), &counter,
                             induction.getName());
  Value* start = builder.CreateSExt(induction.getIncomingValueForBlock(loop.getLoopPreheader()), counter.getType());
  Value* distance = builder.CreateNSWMul(&counter, builder.CreateSExt(&step, counter.getType()));
  Value* exact = builder.CreateTrunc(builder.CreateNSWAdd(distance, start), induction.getType(), "", false, true);
  (match(start, m_Zero()) && match(&step, m_One()) ? &counter : exact)->setName(induction.getName());
  return exact;
}

/// Whether a loop has no branch and no call, and its primal addresses all move in steps.
bool is_straight(const Loop& loop, const LinearSet& linear, ScalarEvolution& evolution) {
  return loop.getNumBlocks() == 1 && all_of(*loop.getHeader(), [&](Instruction& instruction) {
           if (isa<CallBase>(instruction))
             return instruction.getType()->isFloatingPointTy() || operation_of(instruction) != Operation::none;
           Value* address = linear.contains(&instruction) ? nullptr : getLoadStorePointerOperand(&instruction);
           return !address || operation_of(*address) != Operation::none ||
                  evolution.getLoopDisposition(evolution.getSCEV(address), &loop) != ScalarEvolution::LoopVariant;
         });
}

}  // namespace

Route::Route(Scope& scope, const LinearSet& linear, ArrayRef<Loop*> separated)
    : scope_(scope),
      linear_(linear),
      first_(scope.loop ? scope.loop->getHeader() : &scope.primal->getEntryBlock()),
      last_(scope.loop ? scope.loop->getLoopLatch() : scope.flow.blocks().back()) {
  DenseSet<const Loop*> reversed;
  for (BasicBlock* block : scope.flow.blocks()) {
    Loop* owner = scope.flow.loops().getLoopFor(block);
    while (owner && !is_contained(separated, owner)) owner = owner->getParentLoop();
    if (owner != scope.loop) continue;
    for (Instruction& instruction : *block) {
      if (!linear.contains(&instruction)) continue;
      busy_.insert(block);
      if (instruction.hasMetadata(offer_metadata)) continue;
      for (Value* operand : instruction.operand_values())
        if (!linear.contains(operand)) scope.needed.insert(operand);
    }
    for (Loop* loop = scope.flow.loops().getLoopFor(block); loop != scope.loop && busy_.contains(block);
         loop = loop->getParentLoop())
      reversed.insert(loop);
  }
  for (Loop* loop : scope.flow.loops().getLoopsInPreorder())
    if (reversed.contains(loop)) scope.loops[loop].exits = scope.flow.exits(*loop);
  count_loops();
  trace();
}

void Route::count_loops() {
  ScalarEvolution& evolution = scope_.flow.evolution();
  SCEVExpander expander(evolution, "ebb");
  const auto expand = [&](const SCEV* expression, const Loop& loop) -> Value* {
    Instruction* place = loop.getLoopPreheader()->getTerminator();
    return expander.isSafeToExpandAt(expression, place)
               ? expander.expandCodeFor(expression, expression->getType(), place)
               : nullptr;
  };
  // Expanding an inner loop's bounds can give an outer loop new phis, so the inner loops go first.
  for (auto& [loop, reversed] : reverse(scope_.loops)) {
    // An outermost loop must count all its steps, since it may be checkpointed.
    if (loop->getParentLoop() != scope_.loop && scope_.is_final_on_host())
      reversed.is_idle = flag_idle_iterations(*loop, scope_.flow, linear_);
    if (reversed.is_idle) {
      reversed.counter = create_counter(*loop, reversed.is_idle);
      continue;
    }
    if (const SCEV* last = scope_.flow.last_iteration(*loop))
      reversed.last = expand(evolution.getNoopOrZeroExtend(last, Type::getInt64Ty(first_->getContext())), *loop);
    if (reversed.last) scope_.needed.insert(reversed.last);
    if (reversed.last && carries_only_sums(*loop)) unordered_.insert(loop);
    reversed.vectorises = is_unordered(*loop) && is_straight(*loop, linear_, evolution);
    const auto phis = to_vector(make_pointer_range(loop->getHeader()->phis()));
    reversed.counter = create_counter(*loop, nullptr);
    for (PHINode* phi : phis) {
      const bool is_countable =
          evolution.isSCEVable(phi->getType()) && evolution.getTypeSizeInBits(phi->getType()) <= 64;
      const auto* recurrence = is_countable ? dyn_cast<SCEVAddRecExpr>(evolution.getSCEV(phi)) : nullptr;
      if (!recurrence || recurrence->getLoop() != loop || !recurrence->isAffine()) continue;
      const bool is_exact = scope_.is_text && has_exact_formula(*recurrence);
      if (Value* step = expand(recurrence->getOperand(1), *loop))
        scope_.formulas[phi] =
            (is_exact ? create_exact_formula : create_formula)(*phi, *step, *reversed.counter, *loop);
    }
  }
}

bool Route::carries_only_sums(const Loop& loop) const {
  if (!loop.isInnermost() || !scope_.flow.exits_only_at_latch(loop)) return false;
  const auto accumulators = find_accumulators(loop, linear_);
  if (!accumulators) return false;
  const auto is_next = [&](const Value* value) {
    return any_of(*accumulators,
                  [&](const PHINode* phi) { return phi->getIncomingValueForBlock(loop.getLoopLatch()) == value; });
  };
  return all_of(scope_.flow.exits(loop).front().second->phis(), [&](const PHINode& result) {
    return !linear_.contains(&result) || is_next(result.getIncomingValue(0));
  });
}

PointerUnion<BasicBlock*, Loop*> Route::approach(BasicBlock* block, const Loop* level) const {
  Loop* loop = scope_.flow.loops().getLoopFor(block);
  if (loop == level) return block;
  assert(loop && (!level || level->contains(loop)) && "the block must lie within the level");
  while (loop->getParentLoop() != level) loop = loop->getParentLoop();
  if (scope_.loops.contains(loop)) return loop;
  return loop->getLoopPreheader();
}

void Route::trace() {
  SmallVector<BasicBlock*> pending{last_};
  const auto go_to = [&](BasicBlock* block, const Loop* level) {
    if (auto* next = dyn_cast<BasicBlock*>(approach(block, level))) pending.push_back(next);
  };
  for (const auto& [loop, reversed] : scope_.loops) {
    pending.append({loop->getLoopPreheader(), loop->getLoopLatch()});
    for (const Loop::Edge& exit : reversed.exits) go_to(exit.first, loop);
  }
  while (!pending.empty()) {
    BasicBlock* block = pending.pop_back_val();
    if (turns_.contains(block)) continue;
    const bool is_start = block == first_ || scope_.flow.loops().isLoopHeader(block);
    const Turn& turn = turns_[block] = is_start ? Turn() : turn_at(*block);
    if (turn.selector) scope_.needed.insert(turn.selector);
    for (BasicBlock* choice : turn.choices) go_to(choice, scope_.flow.loops().getLoopFor(block));
  }
}

/// Returns the nearest dominator in the same loop if no linear code lies between it and `block`, and otherwise null.
BasicBlock* Route::idle_dominator(BasicBlock& block) const {
  if (any_of(block.phis(), [&](const PHINode& phi) { return linear_.contains(&phi); })) return nullptr;
  const LoopInfo& loops = scope_.flow.loops();
  const DomTreeNode* dominator = scope_.flow.dominators().getNode(&block)->getIDom();
  while (loops.getLoopFor(dominator->getBlock()) != loops.getLoopFor(&block)) dominator = dominator->getIDom();
  SetVector<BasicBlock*> between(pred_begin(&block), pred_end(&block));
  for (std::size_t next = 0; next < between.size(); ++next) {
    if (between[next] == dominator->getBlock()) continue;
    if (busy_.contains(between[next])) return nullptr;
    insert_all(between, predecessors(between[next]));
  }
  return dominator->getBlock();
}

Turn Route::turn_at(BasicBlock& block) {
  if (BasicBlock* only = block.getUniquePredecessor()) return {{only}};
  if (BasicBlock* dominator = idle_dominator(block)) return {{dominator}};
  // At the end of an if-else, the branch's condition tells which side ran. Any other merge needs a phi of its own.
  const SmallSetVector<BasicBlock*, 4> sources(pred_begin(&block), pred_end(&block));

  DominatorTree& dominators = scope_.flow.dominators();
  BasicBlock* fork = dominators.getNode(&block)->getIDom()->getBlock();
  const auto* branch = dyn_cast<BranchInst>(fork->getTerminator());
  if (sources.size() == 2 && branch && branch->isConditional() &&
      scope_.level_of(*branch) == scope_.flow.loops().getLoopFor(&block)) {
    const auto follows = [&](BasicBlock* source, unsigned side) {
      return source == fork ? branch->getSuccessor(side) == &block
                            : dominators.dominates(BasicBlockEdge(fork, branch->getSuccessor(side)), source);
    };
    for (const unsigned taken : {0, 1})
      if (follows(sources[taken], 0) && follows(sources[1 - taken], 1))
        return {{sources[1 - taken], sources[taken]}, branch->getCondition()};
  }

  IRBuilder<> builder(&block, block.begin());
  Type* type = builder.getIntNTy(sources.size() == 2 ? 1 : alignTo(Log2_64_Ceil(sources.size()), 8));
  PHINode* selector = builder.CreatePHI(type, sources.size(), "came_from");
  for (BasicBlock* source : predecessors(&block))
    selector->addIncoming(ConstantInt::get(type, find(sources, source) - sources.begin()), source);
  return {to_vector<2>(sources), selector};
}

}  // namespace ebb::compiler

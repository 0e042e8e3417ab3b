#include "reverse/sums.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/IRBuilder.h>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr unsigned longest_seed = 64;

/// Whether every value between a header phi and its next value is that phi plus something else.
bool only_gains_terms(const PHINode& accumulator, const Loop& loop) {
  SetVector<const Value*> sums;
  sums.insert(&accumulator);
  const Value* next = accumulator.getIncomingValueForBlock(loop.getLoopLatch());
  for (std::size_t index = 0; index < sums.size(); ++index)
    for (const User* user : sums[index]->users()) {
      if (loop.contains(cast<Instruction>(user))) sums.insert(user);
      if (!loop.contains(cast<Instruction>(user)) && sums[index] != next) return false;
    }
  const auto is_sum = [&](const Value* value) { return sums.contains(value); };
  return is_sum(next) && all_of(drop_begin(sums), [&](const Value* value) {
           const auto& step = cast<Instruction>(*value);
           if (isa<PHINode, SelectInst>(step))
             return all_of(drop_begin(step.operand_values(), isa<SelectInst>(step) ? 1 : 0), is_sum);
           if (step.getOpcode() == Instruction::FSub) return is_sum(step.getOperand(0)) && !is_sum(step.getOperand(1));
           return step.getOpcode() == Instruction::FAdd && is_sum(step.getOperand(0)) != is_sum(step.getOperand(1));
         });
}

class Separator {
 public:
  Separator(ControlFlow& flow, LinearSet& linear, function_ref<bool(const Loop&)> is_independent, Remarks* remarks)
      : flow_(flow), linear_(linear), is_independent_(is_independent), remarks_(remarks) {}

  /// Later loops go first, because a sum passes straight through one that has been rewritten.
  void visit(SmallVector<Loop*> siblings) {
    sort(siblings,
         [&](const Loop* a, const Loop* b) { return flow_.position(a->getHeader()) > flow_.position(b->getHeader()); });
    for (Loop* loop : siblings)
      if (flow_.returns(loop->getHeader()) && separate(*loop)) {
        separated.push_back(loop);
        visit(to_vector_of<Loop*>(loop->getSubLoops()));
      }
  }

  Value* seed_before(Instruction& tangent, Instruction& source) {
    IRBuilder<> builder(&source);
    return seed_of(tangent, *source.getParent(), builder, 0);
  }

  SmallVector<Loop*> separated;

 private:
  bool decline(const Loop& loop, StringRef reason) const {
    if (remarks_) remarks_->add(loop, "the loop is not reversed term by term, since " + reason);
    return false;
  }

  bool separate(Loop& loop) {
    const auto accumulators = find_accumulators(loop, linear_);
    if (!accumulators) return decline(loop, "its iterations pass on more than a sum");
    if (accumulators->empty()) return false;
    if (!flow_.exits_only_at_latch(loop)) return decline(loop, "it can end in the middle of an iteration");
    BasicBlock* exit = flow_.exits(loop).front().second;
    IRBuilder<> builder(loop.getLoopPreheader()->getTerminator());
    MapVector<PHINode*, PHINode*> results;  // Maps each tangent that leaves the loop to its accumulator.
    SmallVector<Value*> seeds;
    for (PHINode& result : exit->phis()) {
      if (!linear_.contains(&result)) continue;
      const auto* source =
          find_if(*accumulators, [&](PHINode* phi) { return next_of(*phi, loop) == result.getIncomingValue(0); });
      Value* seed = source == accumulators->end() ? nullptr : seed_of(result, *exit, builder, 0);
      if (!seed) return decline(loop, "the adjoint of its sum is not known before it starts");
      results[&result] = *source;
      seeds.push_back(seed);
    }
    if (!is_independent_(loop)) return decline(loop, "its active memory is not proved to be read-only or scratch");
    if (remarks_) remarks_->add(loop, "the loop is a sum, reversed term by term, so the tape holds one iteration");

    builder.SetInsertPoint(loop.getLoopLatch()->getTerminator());
    for (const auto [entry, seed] : zip_equal(results, seeds)) {
      CallInst* sink = emit(builder, Operation::sink, builder.getVoidTy(), {next_of(*entry.second, loop), seed});
      mark_linear(*sink);
      linear_.insert(sink);
      replace(*entry.first, entry.second->getIncomingValueForBlock(loop.getLoopPreheader()));
    }
    for (PHINode* accumulator : *accumulators) replace(*accumulator, Constant::getNullValue(accumulator->getType()));
    return true;
  }

  static Value* next_of(PHINode& accumulator, const Loop& loop) {
    return accumulator.getIncomingValueForBlock(loop.getLoopLatch());
  }

  void replace(PHINode& phi, Value* value) {
    phi.replaceAllUsesWith(value);
    linear_.erase(&phi);
    phi.eraseFromParent();
  }

  /// Whether control that reaches `from` goes on to `to`, once, in the same iteration of the loop around both.
  bool leads_to(const BasicBlock& from, const BasicBlock& to) {
    const Loop* level = flow_.loops().getLoopFor(&from);
    if (level != flow_.loops().getLoopFor(&to)) return false;
    SetVector<const BasicBlock*> reached;
    reached.insert(&from);
    for (std::size_t index = 0; index < reached.size(); ++index) {
      const BasicBlock* block = reached[index];
      if (block == &to || !flow_.returns(block)) continue;
      if (isa<ReturnInst>(block->getTerminator()) || (level && block == level->getLoopLatch())) return false;
      insert_all(reached, successors(block));
    }
    return true;
  }

  /// Computes the adjoint of a tangent at the builder, as the sum over its uses. Returns null unless the adjoint is
  /// known there, and is the same on every path from `exit`.
  Value* seed_of(Instruction& tangent, const BasicBlock& exit, IRBuilder<>& builder, unsigned depth) {
    Value* total = ConstantFP::get(tangent.getType(), 0);
    for (Use& use : tangent.uses()) {
      Value* part = depth < longest_seed ? seed_through(use, exit, builder, depth + 1) : nullptr;
      if (!part) return nullptr;
      total = isa<Constant>(total) && cast<Constant>(total)->isNullValue() ? part : builder.CreateFAdd(total, part);
    }
    return total;
  }

  /// Computes what one use contributes to a tangent's adjoint, or returns null.
  Value* seed_through(Use& use, const BasicBlock& exit, IRBuilder<>& builder, unsigned depth) {
    auto& user = cast<Instruction>(*use.getUser());
    const Operation operation = operation_of(user);
    if (auto* merge = dyn_cast<PHINode>(&user)) {
      // Every edge that control can take into the merge must bring this tangent. It is counted once.
      const auto edges = filter_to_vector(make_pointer_range(merge->incoming_values()),
                                          [&](Use* edge) { return edge->get() == use.get(); });
      if (edges.front() != &use) return ConstantFP::get(use->getType(), 0);
      const auto is_certain = [&](Use* edge) {
        return merge->getIncomingBlock(*edge)->getSingleSuccessor() && leads_to(exit, *merge->getIncomingBlock(*edge));
      };
      if (flow_.loops().isLoopHeader(merge->getParent()) || none_of(edges, is_certain)) return nullptr;
    }
    const bool has_factor = operation == Operation::scale || operation == Operation::sink;
    if (!leads_to(exit, *user.getParent()) ||
        !(has_factor || isa<PHINode, BinaryOperator, UnaryOperator, CastInst>(user)))
      return nullptr;
    Value* factor = has_factor ? hoisted(*user.getOperand(1), builder, depth) : nullptr;
    if (operation == Operation::sink || (has_factor && !factor)) return factor;
    Value* seed = seed_of(user, exit, builder, depth);
    if (!seed) return nullptr;
    if (factor) return emit(builder, Operation::scale, seed->getType(), {seed, factor});
    const bool negates =
        user.getOpcode() == Instruction::FNeg || (user.getOpcode() == Instruction::FSub && use.getOperandNo() == 1);
    return negates ? builder.CreateFNeg(seed) : builder.CreateFPCast(seed, use->getType());
  }

  /// Makes a primal value available at the builder, by copying its arithmetic if necessary. Returns null if it cannot.
  Value* hoisted(Value& value, IRBuilder<>& builder, unsigned depth) {
    auto* instruction = dyn_cast<Instruction>(&value);
    if (!instruction || flow_.dominators().dominates(instruction, &*builder.GetInsertPoint())) return &value;
    const bool is_pure = isa<BinaryOperator, UnaryOperator, CastInst>(instruction) && !instruction->isIntDivRem();
    if (!(is_pure || operation_of(value) == Operation::scale) || depth >= longest_seed) return nullptr;
    const auto operands = map_to_vector(
        instruction->operands(), [&](Use& operand) { return hoisted(*operand, builder, depth + (longest_seed / 8)); });
    if (is_contained(operands, nullptr)) return nullptr;
    Instruction* copy = instruction->clone();
    for (const auto [index, operand] : enumerate(operands)) copy->setOperand(index, operand);
    return builder.Insert(copy);
  }

  ControlFlow& flow_;
  LinearSet& linear_;
  function_ref<bool(const Loop&)> is_independent_;
  Remarks* remarks_;
};

}  // namespace

std::optional<SmallVector<PHINode*>> find_accumulators(const Loop& loop, const LinearSet& linear) {
  SmallVector<PHINode*> accumulators;
  for (PHINode& phi : loop.getHeader()->phis()) {
    if (!linear.contains(&phi)) continue;
    if (!only_gains_terms(phi, loop)) return std::nullopt;
    accumulators.push_back(&phi);
  }
  return accumulators;
}

Value* seed_before(Instruction& tangent, Instruction& source, ControlFlow& flow, LinearSet& linear) {
  return Separator(flow, linear, nullptr, nullptr).seed_before(tangent, source);
}

SmallVector<Loop*> separate_terms(ControlFlow& flow, LinearSet& linear, function_ref<bool(const Loop&)> is_independent,
                                  Remarks* remarks) {
  Separator separator(flow, linear, is_independent, remarks);
  separator.visit(to_vector_of<Loop*>(flow.loops().getTopLevelLoops()));
  return separator.separated;
}

}  // namespace ebb::compiler

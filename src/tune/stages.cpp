#include "tune/stages.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/IR/IntrinsicInst.h>

#include <cassert>

#include "ir/compatibility.hpp"
#include "ir/operations.hpp"
#include "tune/loop_accesses.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// Costs for each iteration, in quarters of a scalar instruction.
constexpr int saved_on_arithmetic = 3;
constexpr int saved_on_division = 24;
constexpr int scalar_hand_over = 5;
constexpr int vector_hand_over = 2;
constexpr int per_stage = 8;
constexpr int least_gain = 24;

enum class Kind : std::uint8_t { scalar, vector, either };

class Sorter {
 public:
  Sorter(const Loop& loop, ScalarEvolution& evolution, ArrayRef<LoopAccess> accesses)
      : loop_(loop), body_(*loop.getHeader()), evolution_(evolution), accesses_(accesses) {
    for (const LoopAccess& access : accesses) by_instruction_[access.instruction] = &access;
  }

  std::optional<Stages> run() && {
    find_recurrences();
    for (Instruction& instruction : drop_end(body_))
      if (!recurrent_.contains(&instruction) && !is_repeatable(instruction)) place(instruction);
    const unsigned last_vector = stages_.last | 1;
    for (Instruction& instruction : body_)
      if (const auto found = recurrent_.find(&instruction); found != recurrent_.end()) {
        stages_.of[&instruction] = last_vector + (found->second ? 1 : 0);
        stages_.last = std::max(stages_.last, stages_.of[&instruction]);
      }
    for (Instruction& instruction : body_)
      if (stages_.of.contains(&instruction) && any_of(instruction.users(), [&](const User* user) {
            return stage_of(*user).value_or(0) > stages_.of[&instruction];
          }))
        stages_.handed_on.push_back(&instruction);
    return keeps_order() && gain() >= least_gain ? std::optional(std::move(stages_)) : std::nullopt;
  }

 private:
  [[nodiscard]] std::optional<unsigned> stage_of(const Value& value) const {
    const auto found = stages_.of.find(&value);
    return found == stages_.of.end() ? std::nullopt : std::optional(found->second);
  }

  /// Finds everything that depends on an earlier iteration, which must come last. It must also stay scalar, unless it
  /// is only a sum that may be reordered.
  void find_recurrences() {
    for (PHINode& phi : body_.phis()) {
      const auto* counter =
          evolution_.isSCEVable(phi.getType()) ? dyn_cast<SCEVAddRecExpr>(evolution_.getSCEV(&phi)) : nullptr;
      if (counter && counter->isAffine() && counter->getLoop() == &loop_) continue;
      SetVector<const Instruction*> reached;
      reached.insert(&phi);
      for (std::size_t next = 0; next < reached.size(); ++next)
        for (const Instruction* user : map_range(reached[next]->users(), CastTo<Instruction>))
          if (user->getParent() == &body_) reached.insert(user);
      const bool is_strict = any_of(drop_begin(reached), [](const Instruction* step) {
        return step->getOpcode() != Instruction::FAdd || !step->hasAllowReassoc();
      });
      for (const Instruction* step : reached) recurrent_[step] |= is_strict;
    }
  }

  [[nodiscard]] bool is_repeatable(const Instruction& instruction) const {
    if (isa<PHINode>(instruction)) return true;
    if (any_of(instruction.operand_values(), [&](const Value* operand) { return stages_.of.contains(operand); }))
      return false;
    const LoopAccess* access = by_instruction_.lookup(&instruction);
    if (!access) return !isa<CallInst, FPMathOperator>(instruction) && !instruction.isIntDivRem();
    return access->kind == LoopAccess::Kind::read && kind_of(instruction) == Kind::either &&
           none_of(accesses_, [&](const LoopAccess& other) { return access->may_conflict(other); });
  }

  [[nodiscard]] Kind kind_of(const Instruction& instruction) const {
    if (const LoopAccess* access = by_instruction_.lookup(&instruction)) {
      const bool is_narrow_read =
          access->stride && access->kind == LoopAccess::Kind::read && std::abs(*access->stride) <= 3 * access->size;
      return access->is_contiguous() || is_narrow_read ? Kind::either : Kind::scalar;
    }
    Type* type = instruction.getType();
    if (!type->isFloatTy() && !type->isDoubleTy()) return isa<FCmpInst>(instruction) ? Kind::vector : Kind::scalar;
    const auto* call = dyn_cast<CallInst>(&instruction);
    if (!call) return instruction.getOpcode() == Instruction::FRem ? Kind::scalar : Kind::vector;
    const bool is_instruction = operation_of(*call) == Operation::scale ||
                                is_contained({Intrinsic::fmuladd, Intrinsic::sqrt, Intrinsic::fabs, Intrinsic::copysign,
                                              Intrinsic::maxnum, Intrinsic::minnum},
                                             call->getIntrinsicID());
    return is_instruction ? Kind::vector : Kind::scalar;
  }

  void place(const Instruction& instruction) {
    unsigned stage = 0;
    for (const Value* operand : instruction.operand_values()) stage = std::max(stage, stages_.of.lookup(operand));
    // Logic on the results of comparisons goes with them.
    const Kind kind = instruction.getType()->isIntegerTy(1) && !isa<FCmpInst, CallInst>(instruction)
                          ? Kind::either
                          : kind_of(instruction);
    if (kind != Kind::either && (stage % 2 == 1) != (kind == Kind::vector)) ++stage;
    stages_.of[&instruction] = stage;
    stages_.last = std::max(stages_.last, stage);
  }

  [[nodiscard]] bool keeps_order() const {
    const auto is_whole = [&](const PHINode& phi) {
      return stage_of(phi) == stage_of(*phi.getIncomingValueForBlock(&body_));
    };
    return !stage_of(*body_.getTerminator()->getOperand(0)) && all_of(body_.phis(), is_whole) &&
           all_of(accesses_, [&](const LoopAccess& a) {
             return all_of(accesses_, [&](const LoopAccess& b) {
               return !a.may_conflict(b) || stage_of(*a.instruction) == stage_of(*b.instruction);
             });
           });
  }

  [[nodiscard]] int gain() const {
    int total = 0;
    SmallSetVector<unsigned, 4> used;
    for (const auto& [value, stage] : stages_.of) {
      used.insert(stage);
      const auto& instruction = cast<Instruction>(*value);
      const auto* call = dyn_cast<CallInst>(value);
      const bool divides =
          instruction.getOpcode() == Instruction::FDiv || (call && call->getIntrinsicID() == Intrinsic::sqrt);
      if (stage % 2 == 1) total += divides ? saved_on_division : saved_on_arithmetic;
    }
    for (const Instruction* value : stages_.handed_on) {
      const bool meets_scalar = stage_of(*value).value_or(0) % 2 == 0 || any_of(value->users(), [&](const User* user) {
                                  return stage_of(*user).value_or(1) % 2 == 0;
                                });
      total -= meets_scalar ? scalar_hand_over : vector_hand_over;
    }
    return used.size() < 2 ? 0 : total - (per_stage * static_cast<int>(used.size()));
  }

  const Loop& loop_;
  BasicBlock& body_;
  ScalarEvolution& evolution_;
  ArrayRef<LoopAccess> accesses_;
  DenseMap<const Instruction*, const LoopAccess*> by_instruction_;
  DenseMap<const Instruction*, bool> recurrent_;  ///< The value says whether the instruction must stay scalar.
  Stages stages_;
};

}  // namespace

std::optional<Stages> sort_into_stages(const Loop& loop, ScalarEvolution& evolution) {
  assert(loop.getNumBlocks() == 1 && "only the header is sorted");
  const auto accesses = find_accesses(loop, evolution);
  return accesses ? Sorter(loop, evolution, *accesses).run() : std::nullopt;
}

}  // namespace ebb::compiler

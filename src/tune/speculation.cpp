#include "tune/speculation.hpp"

#include <llvm/ADT/MapVector.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include <cassert>
#include <deque>

#include "ir/compatibility.hpp"
#include "tune/guards.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A guard costs about four instructions. A test costs one for each tested value, plus `test_cost`.
constexpr std::size_t guard_cost = 4;
constexpr std::size_t test_cost = 3;

/// LLVM interleaves the accesses to records of up to this many numbers.
constexpr std::uint64_t widest_record = 8;

bool may_drop_nan(const Instruction& user) {
  return isa<SelectInst, ShuffleVectorInst, InsertElementInst, ExtractElementInst>(user);
}

/// Whether a NaN in an operand comes out as NaN, or has no effect.
bool passes_nan(const Instruction& user) {
  if (!user.getType()->isFPOrFPVectorTy() || (isa<FPMathOperator>(user) && user.hasNoNaNs())) return false;
  if (const auto* call = dyn_cast<IntrinsicInst>(&user)) return call->getIntrinsicID() == Intrinsic::fmuladd;
  return may_drop_nan(user) || isa<FPExtInst, FPTruncInst>(user) ||
         is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, user.getOpcode()) ||
         user.getOpcode() == Instruction::FNeg;
}

/// Instructions that need no test between them.
struct Phase {
  SmallVector<Instruction*> all;
  SmallSetVector<Instruction*, 8> doubtful;  ///< The products, and what follows from them.
};

class Speculation {
 public:
  explicit Speculation(BasicBlock& block) : block_(block), builder_(block.getTerminator()) {}

  bool run() {
    SmallVector<WeakTrackingVH> masks;
    SmallVector<std::pair<Instruction*, Factors>> found;
    for (Instruction& instruction : block_)
      if (const auto factors = unguarded_factors(instruction)) found.emplace_back(&instruction, *factors);
    if (found.size() * guard_cost <= test_cost + 1) return false;
    for (const auto& [product, factors] : found) {
      products_.insert(product);
      for (const unsigned side : {0, 1}) {
        masks.emplace_back(product->getOperand(side));
        product->setOperand(side, factors[side]);
      }
    }
    RecursivelyDeleteTriviallyDeadInstructionsPermissive(masks);
    Instruction* end = block_.getTerminator();
    const std::vector<Phase> phases = find_phases();
    for (const Phase& phase : phases)
      for (Instruction* instruction : phase.all) instruction->moveBefore(*end->getParent(), end->getIterator());
    for (const auto [index, phase] : enumerate(phases))
      finish_phase(phase, index + 1 < phases.size() ? *phases[index + 1].all.front() : *end);
    return true;
  }

 private:
  /// An instruction that uses a doubtful value without passing a NaN on waits for the next phase. Effects keep their
  /// order.
  std::vector<Phase> find_phases() {
    std::vector<Phase> phases;
    DenseMap<const Value*, unsigned> numbers;
    unsigned last_write = 0;
    unsigned last_read = 0;
    for (Instruction& instruction : make_range(block_.getFirstInsertionPt(), block_.getTerminator()->getIterator())) {
      const bool writes = instruction.mayHaveSideEffects();
      const bool reads = writes || instruction.mayReadFromMemory() || !isSafeToSpeculativelyExecute(&instruction);
      unsigned number = reads ? std::max(last_write, writes ? last_read : 0) : 0;
      const auto is_doubtful = [&](Value* operand, unsigned phase) {
        return phase < phases.size() && phases[phase].doubtful.contains(dyn_cast<Instruction>(operand));
      };
      for (Value* operand : instruction.operand_values()) {
        const unsigned own = numbers.lookup(operand);
        number = std::max(number, own + (is_doubtful(operand, own) && !passes_nan(instruction) ? 1 : 0));
      }
      if (reads) (writes ? last_write : last_read) = std::max(number, writes ? last_write : last_read);
      assert(number <= phases.size() && "an instruction is at most one phase after its operands");
      if (number == phases.size()) phases.emplace_back();
      numbers[&instruction] = number;
      phases[number].all.push_back(&instruction);
      if (products_.contains(&instruction) ||
          any_of(instruction.operand_values(), [&](Value* operand) { return is_doubtful(operand, number); }))
        phases[number].doubtful.insert(&instruction);
    }
    return phases;
  }

  /// Chooses a few values to test, such that one of them is NaN if any product is.
  SmallVector<Instruction*> witnesses(const Phase& phase) const {
    SmallVector<Instruction*> chosen;
    DenseSet<Value*> covered;
    for (Instruction* candidate : reverse(phase.doubtful)) {
      bool covers_product = false;
      for (SmallVector<Value*> pending{candidate}; !pending.empty();) {
        auto* value = dyn_cast<Instruction>(pending.pop_back_val());
        if (!phase.doubtful.contains(value) || !covered.insert(value).second) continue;
        covers_product |= products_.contains(value);
        if (!may_drop_nan(*value)) append_range(pending, value->operand_values());
      }
      if (covers_product) chosen.push_back(candidate);
    }
    return chosen;
  }

  /// Adds the values up before it tests them, because a sum keeps a NaN and costs less than a comparison.
  Value* any_is_nan(ArrayRef<Instruction*> witnesses) {
    MapVector<Type*, std::deque<Value*>> by_type;
    // A value or a lane that nothing uses may be poison, and a branch on poison is undefined.
    for (Instruction* witness : witnesses) by_type[witness->getType()].push_back(builder_.CreateFreeze(witness));
    SmallVector<Value*> answers;
    for (std::deque<Value*>& values : make_second_range(by_type)) {
      for (; values.size() > 2; values.erase(values.begin(), values.begin() + 2))
        values.push_back(builder_.CreateFAdd(values[0], values[1]));
      Value* any = builder_.CreateFCmpUNO(values.front(), values.back());
      answers.push_back(any->getType()->isVectorTy() ? builder_.CreateOrReduce(any) : any);
    }
    return builder_.CreateOr(answers);
  }

  /// Guards a product again, without the flag by which a later run of this pass would recognise it.
  Value* guarded(const Instruction& product) {
    Value* result = guarded_product({product.getOperand(0), product.getOperand(1)}, builder_);
    if (auto* made = dyn_cast<Instruction>(result)) made->setHasNoSignedZeros(false);
    return result;
  }

  void guard_in_place(const Phase& phase) {
    for (Instruction* product : phase.doubtful) {
      if (!products_.contains(product)) continue;
      builder_.SetInsertPoint(product);
      product->replaceAllUsesWith(guarded(*product));
    }
  }

  /// Tests the phase's results before `next`, and where one is NaN computes them again with the guards.
  void finish_phase(const Phase& phase, Instruction& next) {
    const auto is_outside = [&](const Use& use) { return !phase.doubtful.contains(cast<Instruction>(use.getUser())); };
    const auto results =
        filter_to_vector(phase.doubtful, [&](Instruction* value) { return any_of(value->uses(), is_outside); });
    const std::size_t guards = count_if(phase.doubtful, [&](Instruction* value) { return products_.contains(value); });
    const SmallVector<Instruction*> tested = witnesses(phase);
    if (results.empty() || guards * guard_cost <= test_cost + tested.size()) return guard_in_place(phase);

    SmallVector<SmallVector<Use*>> uses;
    for (Instruction* result : results)
      uses.emplace_back(
          filter_to_vector(make_pointer_range(result->uses()), [&](const Use* use) { return is_outside(*use); }));
    BasicBlock* usual = next.getParent();
    builder_.SetInsertPoint(&next);
    builder_.SetInsertPoint(SplitBlockAndInsertIfThen(any_is_nan(tested), &next, false,
                                                      MDBuilder(next.getContext()).createUnlikelyBranchWeights()));
    DenseMap<Value*, Value*> again;
    for (Instruction* value : phase.doubtful) {
      Instruction* copy = builder_.Insert(value->clone());
      for (Use& operand : copy->operands()) operand.set(lookup_or(again, operand, operand));
      again[value] = products_.contains(value) ? guarded(*copy) : copy;
    }
    BasicBlock* rare = builder_.GetInsertBlock();
    builder_.SetInsertPoint(&next);
    for (const auto [result, its_uses] : zip_equal(results, uses)) {
      PHINode* sure = builder_.CreatePHI(result->getType(), 2, result->getName());
      sure->addIncoming(result, usual);
      sure->addIncoming(again[result], rare);
      for (Use* use : its_uses) use->set(sure);
    }
  }

  BasicBlock& block_;
  IRBuilder<> builder_;
  DenseSet<const Instruction*> products_;
};

/// Estimates whether LLVM will vectorise a loop. It rejects a loop with a call, or with a recurrence that it may not
/// reorder. It gains nothing on a loop that scatters its stores, or that steps over wide records.
bool may_vectorise(const Loop& loop, ScalarEvolution& evolution) {
  const auto is_spread = [&](Instruction& instruction) {
    auto* store = dyn_cast<StoreInst>(&instruction);
    const SCEV* address = store ? evolution.getSCEV(store->getPointerOperand()) : nullptr;
    if (!store || evolution.isLoopInvariant(address, &loop)) return false;
    const auto* moving = dyn_cast<SCEVAddRecExpr>(address);
    const auto* step = moving ? dyn_cast<SCEVConstant>(moving->getStepRecurrence(evolution)) : nullptr;
    const std::uint64_t size = store->getDataLayout().getTypeAllocSize(getLoadStoreType(store));
    return !moving || (step && step->getAPInt().abs().ugt(widest_record * size));
  };
  const auto is_opaque = [](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    return call && !isa<IntrinsicInst>(call) && !call->hasFnAttr("vector-function-abi-variant");
  };
  const auto is_strict = [&](const PHINode& phi) {
    const auto* next =
        loop.getLoopLatch() ? dyn_cast<Instruction>(phi.getIncomingValueForBlock(loop.getLoopLatch())) : nullptr;
    return isa_and_nonnull<BinaryOperator, IntrinsicInst>(next) && isa<FPMathOperator>(next) &&
           !next->hasAllowReassoc() &&
           (is_contained(next->operand_values(), &phi) || next->getOpcode() != Instruction::FMul);
  };
  return loop.isInnermost() && none_of(loop.getHeader()->phis(), is_strict) &&
         none_of(loop.blocks(),
                 [&](BasicBlock* block) { return any_of(*block, is_opaque) || any_of(*block, is_spread); });
}

}  // namespace

BlockSet blocks_to_vectorise(const LoopInfo& loops, ScalarEvolution& evolution) {
  BlockSet blocks;
  for (const Loop* loop : loops.getLoopsInPreorder())
    if (may_vectorise(*loop, evolution)) insert_all(blocks, loop->blocks());
  return blocks;
}

bool speculate_products(Function& function, const BlockSet& later) {
  // NoImplicitFloat marks the pieces of a long function (lower/pieces.hpp), whose compile time a second copy of the
  // arithmetic would double.
  if (function.hasFnAttribute(Attribute::NoImplicitFloat) ||
      function.getFnAttribute("no-nans-fp-math").getValueAsBool())
    return false;
  bool changed = false;
  // Splitting a block before a variable would move that variable out of the entry block.
  const auto has_late_variable = [](BasicBlock& block) {
    return any_of(make_range(block.getFirstNonPHIOrDbgOrAlloca(), block.end()), IsaPred<AllocaInst>);
  };
  for (BasicBlock* block : to_vector(make_pointer_range(function)))
    if (!later.contains(block) && !has_late_variable(*block) && !block->getTerminatingMustTailCall())
      changed |= Speculation(*block).run();
  return changed;
}

}  // namespace ebb::compiler

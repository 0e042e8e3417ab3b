#include "short_cuts/rewrite.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cassert>

#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A cache may have been filled by code that rounds differently.
constexpr double cache_tolerance = 1e-6;

/// Like `pinned`, but keeps the short cut's derivative where the general arm gives NaN, as in 0 * log(0), or differs
/// from what a cache holds.
Value* chosen(Value* is_equal, Value* short_value, Value* general, bool is_cache, IRBuilderBase& builder) {
  if (general->getType()->isVectorTy()) return pinned(is_equal, short_value, general, builder);
  Value* is_unusable = builder.CreateFCmpUNO(general, general);
  if (is_cache) {
    const auto size = [&](Value* number) { return builder.CreateUnaryIntrinsic(Intrinsic::fabs, number); };
    Value* gap = size(builder.CreateFSub(general, short_value));
    is_unusable = builder.CreateFCmpUGT(
        gap, builder.CreateFMul(size(short_value), ConstantFP::get(general->getType(), cache_tolerance)));
  }
  Value* usable = pinned(is_equal, short_value, general, builder);
  return opened(builder.CreateSelect(builder.CreateLogicalAnd(is_equal, is_unusable), short_value, usable));
}

/// Makes the edges from these blocks pass through a new one, and returns it.
BasicBlock* edge_to(ArrayRef<BasicBlock*> from, BasicBlock* to) {
  return SplitBlockPredecessors(to, from, ".arm", static_cast<DominatorTree*>(nullptr));
}

/// Rewires a branch so that the short arm continues into the general one, and passes its values along. The general
/// arm's results are pinned to those values. It then changes no value, so control may leave it at any point.
///
///   test -> short -> entry -> general -> join
///       \-------------^  \--> leave ------^
class BranchOpener {
 public:
  BranchOpener(const ExactTest& test, const Arms& arms)
      : test_(test), arms_(arms), start_(test.choice->getParent()), builder_(test.choice) {}

  void run(bool is_cache) {
    // Splitting an edge moves the operands of the join's phis, so those are found again by their blocks.
    const auto places = map_to_vector(arms_.results, [](const ArmResult& result) {
      auto* user = cast<Instruction>(result.general->getUser());
      return std::pair(user, isa<PHINode>(user) ? cast<PHINode>(user)->getIncomingBlock(*result.general) : nullptr);
    });
    Value* must_leave = test_.has_other_reason(builder_);
    connect();
    for (const auto& [result, place] : zip_equal(arms_.results, places))
      place.second
          ? pin(cast<PHINode>(*place.first), place.second == start_ ? *entry_ : *place.second, result, is_cache)
          : pin(*place.first, result, is_cache);
    // In `if (beta != 0) y += beta * previous[i]`, the array may be absent. The number is then only a switch.
    for (LoadInst* array : arms_.loaded_arrays) {
      builder_.SetInsertPoint(array->getNextNode());
      leave_if(builder_.CreateIsNull(array));
    }
    builder_.SetInsertPoint(entry_->getFirstInsertionPt());
    for (Value* array : arms_.given_arrays)
      must_leave = builder_.CreateLogicalOr(must_leave, builder_.CreateIsNull(array));
    if (must_leave != builder_.getFalse()) leave_if(must_leave);
    finish_leaving();
  }

 private:
  void connect() {
    end_ = end_of_short_arm(test_, arms_);
    entry_ = edge_to(start_, test_.choice->getSuccessor(test_.short_when ? 1 : 0));
    for (PHINode& phi : arms_.join->phis()) short_values_.push_back(phi.removeIncomingValue(end_, false));
    end_->getTerminator()->setSuccessor(0, entry_);
    is_equal_ = from_short_arm(builder_.getTrue());
    opened(test_.choice);
  }

  void pin(PHINode& phi, BasicBlock& from, const ArmResult& result, bool is_cache) {
    builder_.SetInsertPoint(from.getTerminator());
    builder_.SetCurrentDebugLocation(test_.choice->getDebugLoc());
    phi.setIncomingValueForBlock(&from, chosen(is_equal_, handed_on(result.short_value),
                                               phi.getIncomingValueForBlock(&from), is_cache, builder_));
  }

  /// Pins a store or an atomic sum. It adds no test for NaN, which would put a flag on the tape for each entry of an
  /// array.
  void pin(Instruction& write, const ArmResult& result, bool is_cache) {
    builder_.SetInsertPoint(&write);
    Value* general = result.general->get();
    Value* short_value = result.short_value ? handed_on(result.short_value) : old_value(cast<StoreInst>(write));
    result.general->set(is_cache ? chosen(is_equal_, short_value, general, true, builder_)
                                 : pinned(is_equal_, short_value, general, builder_));
  }

  Value* from_short_arm(Value* value) {
    PHINode* phi = PHINode::Create(value->getType(), 2, "short_cut", entry_->begin());
    phi->addIncoming(Constant::getNullValue(value->getType()), start_);
    phi->addIncoming(value, end_);
    return phi;
  }

  /// Makes a value of the short arm available in the general arm.
  Value* handed_on(Value* value) {
    auto* step = dyn_cast<Instruction>(value);
    return step && arms_.short_blocks.contains(step->getParent()) ? from_short_arm(value) : value;
  }

  Value* old_value(StoreInst& store) {
    LoadInst* load =
        builder_.CreateAlignedLoad(store.getValueOperand()->getType(), store.getPointerOperand(), store.getAlign());
    load->setAAMetadata(store.getAAMetadata());
    return load;
  }

  void leave_if(Value* condition) {
    if (!leave_) leave_ = BasicBlock::Create(start_->getContext(), "leave", start_->getParent(), arms_.join);
    condition = builder_.CreateLogicalAnd(is_equal_, condition);
    BasicBlock* block = builder_.GetInsertBlock();
    BasicBlock* rest = block->splitBasicBlock(builder_.GetInsertPoint());
    ReplaceInstWithInst(block->getTerminator(), BranchInst::Create(leave_, rest, condition));
  }

  void finish_leaving() {
    for (const ArmResult& result : arms_.results) {
      if (result.short_store && leave_) {
        Instruction* copy = result.short_store->clone();
        for (Use& operand : copy->operands()) operand.set(handed_on(operand));
        copy->insertInto(leave_, leave_->end());
      }
      if (result.short_store) result.short_store->eraseFromParent();
    }
    if (!leave_) return;
    BranchInst::Create(arms_.join, leave_);
    for (auto [phi, value] : zip_equal(arms_.join->phis(), short_values_)) phi.addIncoming(handed_on(value), leave_);
  }

  const ExactTest& test_;
  const Arms& arms_;
  BasicBlock* start_;
  IRBuilder<> builder_;
  BasicBlock* end_ = nullptr;
  BasicBlock* entry_ = nullptr;
  BasicBlock* leave_ = nullptr;
  Value* is_equal_ = nullptr;
  SmallVector<Value*> short_values_;  ///< One for each phi of the join.
};

}  // namespace

BasicBlock* end_of_short_arm(const ExactTest& test, const Arms& arms) {
  if (arms.short_blocks.empty()) return edge_to(test.choice->getParent(), arms.join);
  SmallSetVector<BasicBlock*, 2> last;
  for (BasicBlock* block : predecessors(arms.join))
    if (arms.short_blocks.contains(block)) last.insert(block);
  return edge_to(last.getArrayRef(), arms.join);
}

Value* with_curvature_check(Value* formula, Value* distance, Value* fails, Value& number, Value* problem,
                            IRBuilderBase& builder) {
  // The check reaches an output only once it has thawed, which is in a derivative of this derivative.
  Value* curvature =
      frozen(checked({Constant::getNullValue(formula->getType()), fails, &number, problem}, builder), builder);
  return builder.CreateFAdd(formula, builder.CreateFMul(curvature, builder.CreateFMul(distance, distance)));
}

Value* pinned(Value* is_equal, Value* short_value, Value* general, IRBuilderBase& builder) {
  return like(opened(builder.Insert(SelectInst::Create(is_equal, short_value, general))), general, builder);
}

void run_general_arm(const ExactTest& test, const Arms& arms, bool is_cache) {
  assert(arms.can_run && arms.is_plain && test.is_narrow() &&
         "the general arm must be safe to run when the numbers are equal");
  if (isa<BranchInst>(test.choice)) return BranchOpener(test, arms).run(is_cache);
  IRBuilder<> builder(test.choice);
  const ArmResult& result = arms.results.front();
  result.general->set(chosen(test.is_equal(builder), result.short_value, *result.general, false, builder));
  // What remains of the condition may be another exact test.
  test.choice->setOperand(0, test.condition_if_unequal(builder));
}

void refuse_short_cut(const ShortCut& cut) {
  const ExactTest& test = cut.test;
  const Arms& arms = cut.arms;
  assert(!arms.results.empty() && "arms with no results drop no derivative");
  IRBuilder<> builder(test.choice);
  builder.SetCurrentDebugLocation(test.comparisons.front()->getDebugLoc());
  Value* fails = cut.point.loses_derivative(test, builder);
  Value* text = builder.CreateGlobalString(cut.problem);
  const auto guarded = [&](Value* value) { return checked({value, fails, &cut.number, text}, builder); };
  opened(test.choice);
  if (isa<SelectInst>(test.choice))
    return test.choice->setOperand(test.short_when ? 1 : 2, guarded(arms.results.front().short_value));
  SmallSetVector<User*, 4> users;
  for (const ArmResult& result : arms.results) users.insert(result.general->getUser());
  if (!all_of(users, IsaPred<PHINode>)) return static_cast<void>(guarded(text));
  BasicBlock* end = end_of_short_arm(test, arms);
  builder.SetInsertPoint(end, end->getTerminator()->getIterator());
  builder.SetCurrentDebugLocation(test.comparisons.front()->getDebugLoc());
  for (User* user : users) {
    auto& phi = cast<PHINode>(*user);
    phi.setIncomingValueForBlock(end, guarded(phi.getIncomingValueForBlock(end)));
  }
}

}  // namespace ebb::compiler

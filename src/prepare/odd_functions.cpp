#include "prepare/odd_functions.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/ConstantFold.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>

#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"
#include "prepare/folding.hpp"
#include "prepare/squares.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr std::size_t most_dependents = 64;

/// A step of this size is exact in every precision.
constexpr double nudge = 0x1p-20;
/// No program is likely to compare with this number.
constexpr double any_origin = 0x1.5b4p0;

/// Returns the constant that `value` is when z is `at`, or null. For z = a - b, that is when a is b + `at`.
Constant* folded_at(Value& value, Value& z, double at) {
  return folded(value, [&](Value& part) -> Constant* {
    Value* a = nullptr;
    Value* b = nullptr;
    if (&part == &z) return ConstantFP::get(z.getType(), at);
    if (!match(&z, m_FSub(m_Value(a), m_Value(b))) || (&part != a && &part != b)) return nullptr;
    auto* origin = dyn_cast<Constant>(isa<Constant>(a) ? a : b);
    if (!origin) return ConstantFP::get(z.getType(), &part == a ? any_origin + at : any_origin);
    return ConstantFoldBinaryInstruction(Instruction::FAdd, origin,
                                         ConstantFP::get(z.getType(), &part == a ? at : -at));
  });
}

/// Returns z if the step is its size, which is `fabs(z)`, `sqrt(z * z)` or a choice between z and -z.
Value* sized_by(Instruction& step) {
  Value* z = nullptr;
  if (!step.getType()->isFloatingPointTy()) return nullptr;
  if (match(&step, m_FAbs(m_Value(z))) ||
      (is_root(step) && match(step.getOperand(0), m_FMul(m_Value(z), m_Deferred(z)))))
    return isa<Constant>(z) ? nullptr : z;
  if (!match(&step, m_Select(m_Value(), m_FNeg(m_Value(z)), m_Deferred(z))) &&
      !match(&step, m_Select(m_Value(), m_Value(z), m_FNeg(m_Deferred(z)))))
    return nullptr;
  const auto* test = dyn_cast<FCmpInst>(step.getOperand(0));
  const auto asks_sign = [&](unsigned side) {
    Value* a = test->getOperand(side);
    Value* b = test->getOperand(1 - side);
    return (a == z && match(b, m_AnyZeroFP())) || match(z, m_FSub(m_Specific(a), m_Specific(b)));
  };
  if (!test || none_of(seq(2U), asks_sign)) return nullptr;
  const Constant* size = ConstantFP::get(z->getType(), nudge);
  return folded_at(step, *z, nudge) == size && folded_at(step, *z, -nudge) == size ? z : nullptr;
}

Value* condition_of(const BasicBlock* block) {
  const auto* branch = block ? dyn_cast<BranchInst>(block->getTerminator()) : nullptr;
  return branch && branch->isConditional() ? branch->getCondition() : nullptr;
}

/// Makes a step's derivative that of `x` times a slope. Comparisons keep the step itself, so that exact tests of it
/// are still known as such.
void give_slope(Instruction& step, Value& x, function_ref<Value*(IRBuilderBase&)> slope) {
  const auto uses =
      filter_to_vector(make_pointer_range(step.uses()), [](const Use* use) { return !isa<FCmpInst>(use->getUser()); });
  IRBuilder<> builder(step.getNextNode());
  builder.SetCurrentDebugLocation(step.getDebugLoc());
  Value* value = passive(&step, builder);
  Value* sloped = carry("carry", value, &x, slope(builder), builder);
  for (Use* use : uses) use->set(sloped);
}

Value* sign_bit_of(Value& number, IRBuilderBase& builder) {
  return builder.CreateCopySign(ConstantFP::get(number.getType(), 1), passive(&number, builder));
}

class SignFollower {
 public:
  SignFollower(Instruction& size, Value& z, const DominatorTree& dominators)
      : size_(size), z_(z), dominators_(dominators) {}

  void run() {
    SetVector<Instruction*> dependents;
    dependents.insert(&size_);
    for (std::size_t next = 0; next < dependents.size() && next < most_dependents; ++next)
      for (User* user : dependents[next]->users())
        if (user->getType()->isFloatingPointTy()) dependents.insert(cast<Instruction>(user));
    for (Instruction* step : dependents) meet(*step);
    if (side_) give_slope(size_, z_, [&](IRBuilderBase& builder) { return slope(builder); });
  }

 private:
  /// The side to which zero belongs.
  enum class Side : std::uint8_t { positive, negative, of_sign_bit, neither };

  /// Returns nothing if the value is no sign.
  [[nodiscard]] std::optional<Side> side_of(Value* sign) const {
    const auto at = [&](double z) { return folded_at(*sign, z_, z); };
    const Constant* above = sign ? at(nudge) : nullptr;
    if (!above || at(2 * nudge) != above || at(-nudge) == above || at(-2 * nudge) != at(-nudge)) return std::nullopt;
    if (at(0.0) == above) return at(-0.0) == above ? Side::positive : Side::of_sign_bit;
    return at(0.0) == at(-nudge) ? Side::negative : Side::neither;
  }

  /// Notes the side of a sign that chooses or multiplies a step.
  void meet(Instruction& step) {
    const BasicBlock* block = step.getParent();
    SmallVector<Value*, 3> signs{
        condition_of(isa<PHINode>(step) ? dominators_[block]->getIDom()->getBlock() : block->getSinglePredecessor())};
    if (isa<SelectInst>(step) && &step != &size_) signs.push_back(step.getOperand(0));
    for (Value* sign : signs)
      if (const std::optional<Side> side = side_of(sign); side && side != Side::neither) {
        if (!side_) side_ = side;
        // The mean of the arms' slopes would mix the two sides again.
        if (sign != signs.front()) opened(&step);
      }
    if (Value* y = nullptr; match(&step, m_CopySign(m_Value(y), m_Specific(&z_)))) {
      if (!side_) side_ = Side::of_sign_bit;
      // copysign takes the size of y, which would have no slope where y is zero.
      give_slope(step, *y, [&](IRBuilderBase& builder) {
        Value* inner = sign_bit_of(*y, builder);
        return builder.CreateFMul(inner, sign_bit_of(z_, builder));
      });
    }
    if (step.getOpcode() != Instruction::FMul && !match(&step, m_Intrinsic<Intrinsic::fmuladd>())) return;
    for (const unsigned factor : {0, 1}) {
      const std::optional<Side> side = side_of(step.getOperand(factor));
      if (side == Side::neither && dominators_.dominates(&z_, &step) &&
          side_.value_or(Side::positive) == Side::positive)
        take_from_above(step, factor);
      if (side && !side_) side_ = side == Side::neither ? Side::positive : side;
    }
  }

  /// Gives a product the sign from the positive side wherever the other factor is zero, which changes no value.
  void take_from_above(Instruction& product, unsigned factor) {
    IRBuilder<> builder(&product);
    Value* sign = product.getOperand(factor);
    Value* other = product.getOperand(1 - factor);
    Value* is_lost = builder.CreateAnd(builder.CreateFCmpOEQ(&z_, Constant::getNullValue(z_.getType())),
                                       builder.CreateFCmpOEQ(other, Constant::getNullValue(other->getType())));
    product.setOperand(factor, opened(builder.CreateSelect(is_lost, folded_at(*sign, z_, nudge), sign)));
  }

  Value* slope(IRBuilderBase& builder) const {
    const auto number = [&](double value) { return ConstantFP::get(z_.getType(), value); };
    if (side_ == Side::of_sign_bit) return sign_bit_of(z_, builder);
    Value* is_below =
        builder.CreateFCmp(side_ == Side::positive ? CmpInst::FCMP_OLT : CmpInst::FCMP_OLE, &z_, number(0));
    return builder.CreateSelect(is_below, number(-1), number(1));
  }

  Instruction& size_;
  Value& z_;
  const DominatorTree& dominators_;
  std::optional<Side> side_;
};

/// Whether a condition with this value rules out the opposite of the strict comparison `inner`.
bool excludes_opposite(const Value* condition, bool value, const FCmpInst& inner) {
  const auto* outer = dyn_cast_or_null<FCmpInst>(condition);
  if (!outer) return false;
  const auto holds = CmpInst::getOrderedPredicate(value ? outer->getPredicate() : outer->getInversePredicate());
  const auto has = [&](CmpInst::Predicate predicate, unsigned first) {
    return predicate == inner.getNonStrictPredicate() && outer->getOperand(first) == inner.getOperand(0) &&
           outer->getOperand(1 - first) == inner.getOperand(1);
  };
  return has(holds, 0) || has(CmpInst::getSwappedPredicate(holds), 1);
}

/// In `a > b ? x : a < b ? y : z` the second comparison only asks whether the numbers are equal. This makes it say so.
void reveal_equality(Instruction& choice, const DominatorTree& dominators) {
  constexpr unsigned farthest_test = 16;
  const bool is_select = isa<SelectInst>(choice);
  const BasicBlock* block = choice.getParent();
  auto* inner = dyn_cast_or_null<FCmpInst>(is_select ? choice.getOperand(0) : condition_of(block));
  if (!inner || !is_contained({CmpInst::FCMP_OLT, CmpInst::FCMP_OGT}, inner->getPredicate())) return;
  const auto* user = is_select && choice.hasOneUse() ? dyn_cast<SelectInst>(choice.user_back()) : nullptr;
  bool is_equality = user && excludes_opposite(user->getCondition(), user->getTrueValue() == &choice, *inner);
  unsigned count = 0;
  for (const auto* node = dominators[block]; node && ++count < farthest_test; node = node->getIDom())
    if (const BasicBlock* before = node->getBlock()->getSinglePredecessor(); condition_of(before))
      is_equality |=
          excludes_opposite(condition_of(before), before->getTerminator()->getSuccessor(0) == node->getBlock(), *inner);
  if (!is_equality) return;
  auto* differs =
      IRBuilder<>(&choice).Insert(new FCmpInst(CmpInst::FCMP_ONE, inner->getOperand(0), inner->getOperand(1)));
  differs->setMetadata(tie_metadata, MDNode::get(choice.getContext(), {}));
  choice.replaceUsesOfWith(inner, differs);
}

}  // namespace

void follow_signs(Function& function) {
  const DominatorTree dominators(function);
  for (Instruction& choice : instructions(function))
    if (isa<BranchInst>(choice) || (isa<SelectInst>(choice) && choice.getType()->isFloatingPointTy()))
      reveal_equality(choice, dominators);
  const auto sizes =
      filter_to_vector(make_pointer_range(instructions(function)), [](Instruction* any) { return sized_by(*any); });
  for (Instruction* size : sizes)
    if (Value* z = sized_by(*size)) SignFollower(*size, *z, dominators).run();
}

}  // namespace ebb::compiler

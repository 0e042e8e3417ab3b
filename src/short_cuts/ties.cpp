#include "short_cuts/ties.hpp"

#include "prepare/builders.hpp"
#include "short_cuts/judge.hpp"
#include "short_cuts/rewrite.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A running maximum keeps a single winner at a tie, so that the tape needs only that one (reverse/extremes.hpp).
bool is_running_extreme(const SelectInst& choice, const FCmpInst& comparison) {
  return any_of(comparison.operand_values(), [&](const Value* operand) {
    return isa<PHINode>(operand) && is_contained(choice.operand_values(), operand) &&
           is_contained(cast<PHINode>(operand)->operand_values(), &choice);
  });
}

}  // namespace

bool may_tie(const Instruction& choice, const Flow& flow) {
  const auto* comparison = isa<SelectInst>(choice) ? dyn_cast<FCmpInst>(choice.getOperand(0)) : nullptr;
  return comparison && choice.getType()->isFloatingPointTy() && flow.contents(choice).find_number() &&
         is_contained({CmpInst::FCMP_OLT, CmpInst::FCMP_OLE, CmpInst::FCMP_OGT, CmpInst::FCMP_OGE},
                      comparison->getOrderedPredicate()) &&
         any_of(comparison->operand_values(),
                [&](const Value* operand) { return flow.contents(*operand).find_number(); }) &&
         !is_running_extreme(cast<SelectInst>(choice), *comparison);
}

bool share_tie(SelectInst& choice, ControlFlow& control) {
  auto* comparison = cast<FCmpInst>(choice.getCondition());
  Arms arms;
  arms.results.push_back({&choice.getOperandUse(2), choice.getTrueValue()});
  TestedPoint point;
  point.add_equality(comparison->getOperand(0), comparison->getOperand(1), control.dominators());
  if (const Judge judge(point, arms, control); !judge.arms_agree(false) || !judge.have_other_slopes()) return false;

  const auto uses = to_vector(make_pointer_range(choice.uses()));
  IRBuilder<> builder(choice.getNextNode());
  builder.SetCurrentDebugLocation(choice.getDebugLoc());
  Value* mean = builder.CreateFMul(builder.CreateFAdd(choice.getTrueValue(), choice.getFalseValue()),
                                   ConstantFP::get(choice.getType(), 0.5));
  Value* is_tie = builder.CreateFCmpOEQ(comparison->getOperand(0), comparison->getOperand(1), "tie");
  Value* shared = like(opened(&choice), opened(builder.CreateSelect(is_tie, mean, &choice)), builder);
  for (Use* use : uses) use->set(shared);
  return true;
}

}  // namespace ebb::compiler

#include "short_cuts/directions.hpp"

#include <llvm/Analysis/VectorUtils.h>
#include <llvm/IR/PatternMatch.h>

#include "prepare/series.hpp"
#include "prepare/squares.hpp"

using namespace llvm;
using namespace llvm::PatternMatch;

namespace ebb::compiler {
namespace {

constexpr unsigned deepest_angle = 3;

constexpr StringLiteral rotation_problem =
    "the special case of this test gives a rotation by zero its value but not its derivative; for a rotation vector w "
    "near zero, return the first-order rotation p + w x p there, or compare ebb::constant(x) if the test is meant";

/// Returns the instructions that only one arm of a branch runs.
SmallVector<Instruction*> steps_of_arm(const ExactTest& test, bool is_short, ControlFlow& control) {
  BasicBlock* first = test.choice->getSuccessor(test.short_when == is_short ? 0 : 1);
  SmallVector<BasicBlock*> blocks;
  if (first->getSinglePredecessor()) control.dominators().getDescendants(first, blocks);
  SmallVector<Instruction*> steps;
  for (BasicBlock* block : blocks) append_range(steps, make_pointer_range(*block));
  return steps;
}

/// Returns the tested length if the general arm of a branch divides by it, and otherwise null.
const Value* guarded_length(const ExactTest& test, ControlFlow& control) {
  if (!isa<BranchInst>(test.choice)) return nullptr;
  const BasicBlockEdge general(test.choice->getParent(), test.choice->getSuccessor(test.short_when ? 1 : 0));
  const auto is_divisor = [&](const Value* length) {
    return is_size(*length) && any_of(length->uses(), [&](const Use& use) {
             return match(use.getUser(), m_FDiv(m_Value(), m_Specific(length))) &&
                    control.dominators().dominates(general, use);
           });
  };
  for (const Value* tested : test.comparisons.front()->operand_values()) {
    if (isa<Constant>(tested)) continue;
    if (is_divisor(tested)) return tested;
    for (const User* root : tested->users())
      if (is_root(*root) && is_divisor(root)) return root;
  }
  return nullptr;
}

/// Whether a value is the length times some factors.
bool is_multiple(const Value& value, const Value& length, unsigned depth) {
  const auto* step = dyn_cast<Instruction>(&value);
  const auto* call = dyn_cast<CallBase>(&value);
  const bool is_scaling = step && (step->getOpcode() == Instruction::FMul || step->getOpcode() == Instruction::FDiv ||
                                   (call && call->hasFnAttr(checked_attribute)));
  return &value == &length || (is_scaling && depth > 0 && any_of(step->operand_values(), [&](const Value* operand) {
                                 return is_multiple(*operand, length, depth - 1);
                               }));
}

/// Returns the lane that a step takes from a vector by way of an integer, as LLVM's SROA does, or null.
Value* lane_behind(Instruction& step) {
  Value* vector = nullptr;
  std::uint64_t shift = 0;
  const auto whole = m_BitCast(m_Value(vector));
  if (!match(&step, m_BitCast(m_Trunc(m_CombineOr(whole, m_LShr(whole, m_ConstantInt(shift)))))) ||
      !vector->getType()->isVectorTy() || vector->getType()->getScalarType() != step.getType())
    return nullptr;
  const unsigned bits = step.getType()->getScalarSizeInBits();
  return shift % bits == 0 ? findScalarElement(vector, shift / bits) : nullptr;
}

void store_by_lane(StoreInst& store, const FixedVectorType& type) {
  IRBuilder<> builder(&store);
  Value* vector = store.getValueOperand();
  for (const unsigned index : seq(type.getNumElements())) {
    Value* lane = findScalarElement(vector, index);
    builder
        .CreateAlignedStore(lane ? lane : builder.CreateExtractElement(vector, index),
                            builder.CreateConstInBoundsGEP1_64(type.getElementType(), store.getPointerOperand(), index),
                            commonAlignment(store.getAlign(), type.getScalarSizeInBits() / 8))
        ->copyMetadata(store, {LLVMContext::MD_tbaa, LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  }
  store.eraseFromParent();
}

}  // namespace

bool separate_lanes(const ExactTest& test, ControlFlow& control) {
  if (!guarded_length(test, control)) return false;
  bool has_changed = false;
  for (const bool is_short : {false, true})
    for (Instruction* step : steps_of_arm(test, is_short, control)) {
      auto* store = dyn_cast<StoreInst>(step);
      const auto* type = store ? dyn_cast<FixedVectorType>(getLoadStoreType(store)) : nullptr;
      if (type && type->isFPOrFPVectorTy() && store->isSimple() &&
          isa<InsertElementInst, Constant>(store->getValueOperand())) {
        store_by_lane(*store, *type);
        has_changed = true;
      } else if (Value* lane = lane_behind(*step)) {
        replace(*step, lane);
        has_changed = true;
      }
    }
  return has_changed;
}

bool refuse_rotation(const ExactTest& test, const TestedPoint& point, Value& number, ControlFlow& control,
                     const Flow& flow) {
  const Value* length = guarded_length(test, control);
  const auto is_sine = [&](const Instruction* step) {
    return series_function(*step) == "sin" && is_multiple(*step->getOperand(0), *length, deepest_angle);
  };
  const auto computes = [&](const Instruction* step) {
    return isa<BinaryOperator, UnaryOperator, CallBase>(step) && flow.contents(*step).find_number();
  };
  const auto takes_direction = [&](const Instruction* step) {
    return match(step, m_FDiv(m_Value(), m_Specific(length))) &&
           isa<LoadInst, ExtractElementInst, Argument>(step->getOperand(0));
  };
  if (!length) return false;
  const auto general = steps_of_arm(test, false, control);
  if (none_of(general, is_sine) || none_of(general, takes_direction) ||
      any_of(steps_of_arm(test, true, control), computes))
    return false;
  IRBuilder<> builder(test.choice);
  builder.SetCurrentDebugLocation(test.comparisons.front()->getDebugLoc());
  Value* problem = builder.CreateGlobalString(rotation_problem);
  checked({problem, point.loses_derivative(test, builder), &number, problem}, builder);
  opened(test.choice);
  return true;
}

}  // namespace ebb::compiler

#include "reverse/comparisons.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/IntrinsicInst.h>

#include "ir/compatibility.hpp"
#include "storage/scope.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether the reverse sweep gets the very bits of a value, by storing it or by loading it again.
bool is_given(const Value& value) {
  return !isa<Instruction>(value) || isa<PHINode, FCmpInst, FPToSIInst, FPToUIInst>(value) ||
         cast<Instruction>(value).mayReadOrWriteMemory();
}

bool has_fixed_result(const Instruction& instruction) {
  if (instruction.getType()->isX86_FP80Ty() ||
      (isa<FPMathOperator>(instruction) && instruction.getFastMathFlags().any()))
    return false;
  const auto* call = dyn_cast<CallBase>(&instruction);
  return !call || isa<MinMaxIntrinsic>(call) ||
         is_contained({Intrinsic::fmuladd, Intrinsic::fma, Intrinsic::sqrt, Intrinsic::fabs, Intrinsic::copysign},
                      call->getIntrinsicID());
}

/// Whether a condition is used only to select among numbers, perhaps after logic or a conversion.
bool only_selects(const Instruction& comparison) {
  SmallSetVector<const Value*, 8> conditions;
  conditions.insert(&comparison);
  for (std::size_t next = 0; next < conditions.size(); ++next)
    for (const User* user : conditions[next]->users()) {
      if (!isa<SelectInst, CastInst, BinaryOperator, ICmpInst>(user) || user->getType()->isPointerTy()) return false;
      if (!user->getType()->isFloatingPointTy()) conditions.insert(user);
    }
  return true;
}

bool has_fused_products(const Function& function) {
  SmallVector<StringRef> features;
  function.getFnAttribute("target-features").getValueAsString().split(features, ',');
  return is_contained(features, "+fma");
}

void fix_rounding(IntrinsicInst& call) {
  IRBuilder<> builder(&call);
  const SmallVector<Value*> operands(call.args());
  Value* fixed = has_fused_products(*call.getFunction())
                     ? static_cast<Value*>(builder.CreateIntrinsic(Intrinsic::fma, call.getType(), operands))
                     : builder.CreateFAdd(builder.CreateFMul(operands[0], operands[1]), operands[2]);
  fixed->takeName(&call);
  call.replaceAllUsesWith(fixed);
  call.eraseFromParent();
}

}  // namespace

void mark_repeatable_comparisons(ControlFlow& flow, const LinearSet& linear) {
  DenseSet<const Value*> loose;
  SetVector<Value*> inputs;
  const auto is_loose = [&](const Value* operand) { return loose.contains(operand); };
  for (BasicBlock* block : flow.blocks())
    for (Instruction& instruction : *block) {
      if (linear.contains(&instruction) || (is_given(instruction) && !isa<FCmpInst>(instruction))) continue;
      const bool is_fixed = has_fixed_result(instruction) && none_of(instruction.operand_values(), is_loose);
      if (!isa<FCmpInst>(instruction)) {
        if (!is_fixed) loose.insert(&instruction);
      } else if (is_fixed && flow.loops().getLoopFor(block) && only_selects(instruction)) {
        instruction.setMetadata(repeatable_metadata, MDNode::get(block->getContext(), {}));
        insert_all(inputs, instruction.operand_values());
      }
    }
  for (std::size_t next = 0; next < inputs.size(); ++next)
    if (!is_given(*inputs[next])) insert_all(inputs, cast<Instruction>(inputs[next])->operand_values());
  for (Value* input : inputs)
    if (auto* call = dyn_cast<IntrinsicInst>(input); call && call->getIntrinsicID() == Intrinsic::fmuladd)
      fix_rounding(*call);
}

}  // namespace ebb::compiler

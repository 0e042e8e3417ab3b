#include "ir/member_pointers.hpp"

#include <llvm/IR/Instructions.h>

using namespace llvm;

namespace ebb::compiler {
namespace {

constexpr StringLiteral mark = "ebb.plain_member";

}  // namespace

void mark_plain_member_call(CallBase& call) {
  auto* choice = dyn_cast<PHINode>(call.getCalledOperand());
  if (!choice) return;
  for (Value* target : choice->incoming_values()) {
    auto* slot = isa<LoadInst>(target) ? dyn_cast<GetElementPtrInst>(getPointerOperand(target)) : nullptr;
    auto* table = slot ? dyn_cast<LoadInst>(slot->getPointerOperand()) : nullptr;
    auto* adjusted = table ? dyn_cast<GetElementPtrInst>(table->getPointerOperand()) : nullptr;
    if (!adjusted || !adjusted->getSourceElementType()->isIntegerTy(8) || !is_contained(call.args(), adjusted))
      continue;
    // An annotation stays on an instruction that is hoisted out of a loop, and other metadata does not.
    table->addAnnotationMetadata(mark);
    adjusted->addAnnotationMetadata(mark);
  }
}

bool is_of_plain_member_call(const Instruction& instruction) {
  const MDNode* annotations = instruction.getMetadata(LLVMContext::MD_annotation);
  return annotations && any_of(annotations->operands(), [](const MDOperand& any) { return any.equalsStr(mark); });
}

}  // namespace ebb::compiler

#include "extensions/cuda/lower.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "ir/operations.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Makes an access through `locate` conditional on the shadow being present. Without a shadow, a load gives zero and a
/// write is skipped. Where the host would look the shadow up, the kernel requires it instead.
void guard_access(Instruction& access, CallInst& locate, const Library& library) {
  Value* present = locate.getArgOperand(0);
  access.replaceUsesOfWith(&locate, locate.getArgOperand(1));
  IRBuilder<> builder(&access);
  if (static_cast<Fallback>(cast<ConstantInt>(locate.getArgOperand(5))->getZExtValue()) == Fallback::look_up) {
    builder.CreateCall(library.support("require_shadow"), {present, device_place(access, library, builder)})
        ->addParamAttr(0, Attribute::ZExt);
    return;
  }
  BasicBlock* before = access.getParent();
  Instruction* guarded = SplitBlockAndInsertIfThen(present, &access, false);
  if (!access.use_empty()) {
    PHINode* value = PHINode::Create(access.getType(), 2, "", access.getIterator());
    access.replaceAllUsesWith(value);
    value->addIncoming(&access, guarded->getParent());
    value->addIncoming(Constant::getNullValue(access.getType()), before);
  }
  access.moveBefore(*guarded->getParent(), guarded->getIterator());
}

StringRef manner_of(const CallInst& update) {
  switch (contention_of(update)) {
    case Contention::warp:
      return "by_warp";
    case Contention::grid:
      return "atomically";
    default:
      return "anywhere";
  }
}

Value* lowered(CallInst& call, const Library& library) {
  IRBuilder<> builder(&call);
  const auto call_typed = [&](const Twine& stem, const Type* type) {
    return builder.CreateCall(library.support((stem + (type->isFloatTy() ? "_float" : "_double")).str()),
                              to_vector_of<Value*>(call.args()));
  };
  const auto slot = [&](Type* type) {
    Value* offset = builder.CreateAdd(
        builder.CreateMul(call.getArgOperand(3), call.getArgOperand(2)),
        builder.CreateMul(call.getArgOperand(4), builder.getInt64(call.getDataLayout().getTypeAllocSize(type))));
    return builder.CreateCall(library.support("slot"), {thread_of(*call.getFunction()), call.getArgOperand(0), offset});
  };
  const auto apart = [&](Instruction* access) {
    access->copyMetadata(call, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
    return access;
  };
  switch (operation_of(call)) {
    case Operation::read_slot:
      return apart(builder.CreateLoad(call.getType(), slot(call.getType())));
    case Operation::write_slot:
      return apart(builder.CreateStore(call.getArgOperand(5), slot(call.getArgOperand(5)->getType())));
    case Operation::add_shared:
      return call_typed("add_" + manner_of(call), call.getArgOperand(1)->getType());
    case Operation::take:
      return call_typed("take_" + manner_of(call), call.getType());
    case Operation::shuffle:
      return call_typed("shuffle", call.getType());
    case Operation::unshuffle:
      return call_typed("unshuffle", call.getType());
    case Operation::either_order:
      return builder.CreateSub(call.getArgOperand(1), call.getArgOperand(0));
    default:
      return nullptr;
  }
}

}  // namespace

Argument* thread_of(Function& function) {
  return find_if(function.args(), [](const Argument& parameter) { return parameter.getName() == "arena"; });
}

Constant* device_place(const Instruction& instruction, const Library& library, IRBuilderBase& builder) {
  const std::vector<Place> places = places_of(instruction);
  const auto own = find_if(places, [&](const Place& place) { return library.is_users_file(place.file); });
  return builder.CreateGlobalString(own == places.end() ? "a derivative" : short_text(*own), "ebb.place");
}

void lower_for_device(Function& function, const Library& library) {
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(function)))) {
    if (operation_of(*instruction) != Operation::locate) continue;
    for (User* access : to_vector(instruction->users()))
      guard_access(cast<Instruction>(*access), cast<CallInst>(*instruction), library);
    instruction->eraseFromParent();
  }
  for (Instruction& instruction : make_early_inc_range(instructions(function)))
    if (Value* value =
            operation_of(instruction) == Operation::none ? nullptr : lowered(cast<CallInst>(instruction), library)) {
      if (!instruction.use_empty()) instruction.replaceAllUsesWith(value);
      instruction.eraseFromParent();
    }
}

}  // namespace ebb::compiler

#include "extensions/cuda/shared_memory.hpp"

#include <llvm/IR/InstIterator.h>

#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/lower.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A kernel may declare 48 KiB of static shared memory, of which the sums over a block need a little.
constexpr std::uint64_t most_static_bytes = 47 * std::uint64_t{1024};

std::uint64_t bytes_of(const CallInst& stand_in) {
  return cast<ConstantInt>(stand_in.getArgOperand(1))->getZExtValue();
}

GlobalVariable* declare_shared(Module& module, std::uint64_t bytes, const Twine& name) {
  Type* type = ArrayType::get(Type::getInt8Ty(module.getContext()), bytes);
  auto* variable = new GlobalVariable(
      module, type, false, bytes == 0 ? GlobalValue::ExternalLinkage : GlobalValue::InternalLinkage,
      bytes == 0 ? nullptr : UndefValue::get(type), name, nullptr, GlobalValue::NotThreadLocal, shared_space);
  variable->setAlignment(Align(detail::shared_alignment));
  return variable;
}

}  // namespace

SharedMemory::SharedMemory(Function& linear, const Library& library, detail::KernelNeeds& needs)
    : library_(library), needs_(needs) {
  SmallVector<CallInst*> primals;
  SmallVector<CallInst*> shadows;
  std::uint64_t static_bytes = 0;
  for (Instruction& instruction : linear.getEntryBlock()) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const StringRef name = call ? call->getCalledOperand()->getName() : "";
    if (name == shared_shadow_stand_in) shadows.push_back(call);
    if (name != shared_stand_in) continue;
    primals.push_back(call);
    static_bytes += alignTo(bytes_of(*call), detail::shared_alignment);
  }
  for (const CallInst* call : shadows) {
    const std::uint64_t bytes = alignTo(bytes_of(*call), detail::shared_alignment);
    const bool is_static = bytes > 0 && static_bytes + bytes <= most_static_bytes;
    shadows_.push_back({is_static
                            ? declare_shared(*linear.getParent(), bytes, call->getArgOperand(0)->getName() + "_shadow")
                            : nullptr,
                        bytes, needs.shared_bytes});
    (is_static ? static_bytes : needs.shared_bytes) += bytes;
    needs.shadows_dynamic_shared |= bytes == 0 ? 1 : 0;
  }
  for (const auto [call, shadow] : zip_equal(shadows, shadows_)) {
    IRBuilder<> builder(call);
    call->replaceAllUsesWith(address_of(shadow, builder));
    call->eraseFromParent();
  }
  for (CallInst* call : primals) {
    call->replaceAllUsesWith(ConstantExpr::getAddrSpaceCast(cast<Constant>(call->getArgOperand(0)), call->getType()));
    call->eraseFromParent();
  }
}

Value* SharedMemory::users_bytes(IRBuilderBase& builder) const {
  return builder.CreateCall(library_.support("shared_bytes"), thread_of(*builder.GetInsertBlock()->getParent()));
}

Value* SharedMemory::address_of(const Shadow& shadow, IRBuilderBase& builder) const {
  if (shadow.variable) return builder.CreateAddrSpaceCast(shadow.variable, builder.getPtrTy());
  constexpr StringLiteral name = "ebb_dynamic_shared";
  Module& module = *builder.GetInsertBlock()->getModule();
  GlobalVariable* dynamic = module.getNamedGlobal(name) ? module.getNamedGlobal(name) : declare_shared(module, 0, name);
  Value* offset = users_bytes(builder);
  if (shadow.bytes > 0)
    offset = builder.CreateAdd(builder.CreateMul(offset, builder.getInt64(1 + needs_.shadows_dynamic_shared)),
                               builder.getInt64(shadow.offset));
  return builder.CreatePtrAdd(builder.CreateAddrSpaceCast(dynamic, builder.getPtrTy()), offset);
}

void SharedMemory::clear_in(Function& function) const {
  if (shadows_.empty()) return;
  IRBuilder<> builder(function.getEntryBlock().getTerminator());
  builder.SetInsertPoint(function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (const Shadow& shadow : shadows_) {
    Value* address = address_of(shadow, builder);
    builder.CreateCall(library_.support("clear_shared"),
                       {address, shadow.bytes > 0 ? builder.getInt64(shadow.bytes) : users_bytes(builder)});
  }
  builder.CreateCall(library_.support("aligned_barrier"));
}

}  // namespace ebb::compiler

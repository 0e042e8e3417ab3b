#include "extensions/cuda/shared_memory.hpp"

#include <llvm/IR/InstIterator.h>

#include <cassert>

#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/lower.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A kernel may declare 48 KiB of static shared memory, of which padding may take a little.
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
  for (Instruction& instruction : linear.getEntryBlock()) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const StringRef name = call ? call->getCalledOperand()->getName() : "";
    if (name == shared_shadow_stand_in) shadows.push_back(call);
    if (name != shared_stand_in) continue;
    primals.push_back(call);
    static_bytes_ += alignTo(bytes_of(*call), detail::shared_alignment);
  }
  for (const CallInst* call : shadows) {
    shadows_.push_back(reserve(*linear.getParent(), bytes_of(*call), call->getArgOperand(0)->getName() + "_shadow"));
    needs.shadows_dynamic_shared |= bytes_of(*call) == 0 ? 1 : 0;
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

SharedMemory::Array SharedMemory::reserve(Module& module, std::uint64_t bytes, const Twine& name) {
  assert(needs_.shared_bytes_per_thread == 0 && "the arrays for each thread come last");
  bytes = alignTo(bytes, detail::shared_alignment);
  const bool is_static = bytes > 0 && static_bytes_ + bytes <= most_static_bytes;
  const Array array{is_static ? declare_shared(module, bytes, name) : nullptr, bytes, needs_.shared_bytes};
  (is_static ? static_bytes_ : needs_.shared_bytes) += bytes;
  return array;
}

void SharedMemory::lend_to_block_sums(Function& function) {
  constexpr std::uint64_t most_warps = 32;
  std::optional<Array> array;
  for (Instruction& sum : make_early_inc_range(instructions(function))) {
    if (operation_of(sum) != Operation::add_shared || contention_of(sum) != Contention::block) continue;
    if (!array) array = reserve(*function.getParent(), most_warps * sizeof(double), "ebb_of_warps");
    IRBuilder<> builder(&sum);
    Value* amount = sum.getOperand(1);
    builder.CreateCall(library_.support(amount->getType()->isFloatTy() ? "add_by_block_float" : "add_by_block_double"),
                       {sum.getOperand(0), amount, address_of(*array, builder)});
    sum.eraseFromParent();
  }
}

Value* SharedMemory::take_for_each_thread(std::uint64_t bytes, IRBuilderBase& builder) {
  Value* offset =
      builder.CreateCall(library_.support("bytes_for_block"), builder.getInt64(needs_.shared_bytes_per_thread));
  needs_.shared_bytes_per_thread += bytes;
  return builder.CreatePtrAdd(address_of({nullptr, 1, needs_.shared_bytes}, builder), offset);
}

Value* SharedMemory::users_bytes(IRBuilderBase& builder) const {
  return builder.CreateCall(library_.support("shared_bytes"), thread_of(*builder.GetInsertBlock()->getParent()));
}

Value* SharedMemory::address_of(const Array& array, IRBuilderBase& builder) const {
  if (array.variable) return builder.CreateAddrSpaceCast(array.variable, builder.getPtrTy());
  constexpr StringLiteral name = "ebb_dynamic_shared";
  Module& module = *builder.GetInsertBlock()->getModule();
  GlobalVariable* dynamic = module.getNamedGlobal(name) ? module.getNamedGlobal(name) : declare_shared(module, 0, name);
  Value* offset = users_bytes(builder);
  if (array.bytes > 0)
    offset = builder.CreateAdd(builder.CreateMul(offset, builder.getInt64(1 + needs_.shadows_dynamic_shared)),
                               builder.getInt64(array.offset));
  return builder.CreatePtrAdd(builder.CreateAddrSpaceCast(dynamic, builder.getPtrTy()), offset);
}

void SharedMemory::clear_in(Function& function) const {
  if (shadows_.empty()) return;
  IRBuilder<> builder(function.getEntryBlock().getTerminator());
  builder.SetInsertPoint(function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  for (const Array& shadow : shadows_) {
    Value* address = address_of(shadow, builder);
    builder.CreateCall(library_.support("clear_shared"),
                       {address, shadow.bytes > 0 ? builder.getInt64(shadow.bytes) : users_bytes(builder)});
  }
  builder.CreateCall(library_.support("aligned_barrier"));
}

}  // namespace ebb::compiler

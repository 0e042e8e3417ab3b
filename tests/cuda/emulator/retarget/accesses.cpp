// Before:  %x = load double, ptr %p
// After:   %real = call ptr @emulator_access(ptr %p, i64 8, i32 8, i32 read, i32 generic, ptr null, i32 <place>)
//          %x = load double, ptr %real
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/Transforms/Utils/LowerAtomic.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include "retarget.hpp"

using namespace llvm;

namespace emulator {
namespace {

class Instrumenter {
 public:
  Instrumenter(Function& function, Places& places)
      : function_(function), layout_(function.getDataLayout()), places_(places), builder_(function.getContext()) {}

  void visit(Instruction& instruction) {
    builder_.SetInsertPoint(&instruction);
    // One fibre runs at a time, so once an atomic has been checked, plain instructions will do for it.
    if (auto* load = dyn_cast<LoadInst>(&instruction)) {
      redirect(load->getOperandUse(0), load->getType(), load->getAlign(),
               load->isAtomic() ? Access::atomic : Access::read);
      load->setAtomic(AtomicOrdering::NotAtomic);
    } else if (auto* store = dyn_cast<StoreInst>(&instruction)) {
      redirect(store->getOperandUse(1), store->getValueOperand()->getType(), store->getAlign(),
               store->isAtomic() ? Access::atomic : Access::write, store->getValueOperand());
      store->setAtomic(AtomicOrdering::NotAtomic);
    } else if (auto* update = dyn_cast<AtomicRMWInst>(&instruction)) {
      redirect(update->getOperandUse(0), update->getType(), update->getAlign(), Access::atomic);
      lowerAtomicRMWInst(update);
    } else if (auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction)) {
      redirect(exchange->getOperandUse(0), exchange->getCompareOperand()->getType(), exchange->getAlign(),
               Access::atomic);
      lowerAtomicCmpXchgInst(exchange);
    } else if (isa<FenceInst>(instruction)) {
      instruction.eraseFromParent();
    } else if (auto* bulk = dyn_cast<MemIntrinsic>(&instruction)) {
      replace(*bulk);
    } else if (auto* call = dyn_cast<CallInst>(&instruction)) {
      // The alignment of such an argument is that of its copy.
      for (Use& argument : call->args())
        if (Type* copied = call->getParamByValType(argument.getOperandNo()))
          redirect(argument, copied, Align(1), Access::read);
    }
  }

  /// Otherwise a variable that nothing has written would often hold zero.
  void spoil(AllocaInst& variable) {
    const std::optional<TypeSize> bytes = variable.getAllocationSize(layout_);
    if (!bytes) return;
    builder_.SetInsertPoint(variable.getNextNode());
    builder_.CreateMemSet(&variable, builder_.getInt8(garbage), *bytes, variable.getAlign());
  }

 private:
  bool is_within_variable(const Value* address, std::uint64_t bytes, Align alignment) const {
    APInt offset(layout_.getIndexTypeSizeInBits(address->getType()), 0);
    const auto* variable = dyn_cast<AllocaInst>(address->stripAndAccumulateConstantOffsets(layout_, offset, true));
    if (!variable || offset.isNegative() || address->getType() != variable->getType()) return false;
    const std::optional<TypeSize> size = variable->getAllocationSize(layout_);
    return size && offset.getZExtValue() + bytes <= *size &&
           commonAlignment(variable->getAlign(), offset.getZExtValue()) >= alignment;
  }

  void redirect(Use& address, Type* type, Align alignment, Access access, Value* stored = nullptr) {
    const std::uint64_t bytes = layout_.getTypeStoreSize(type);
    if (access != Access::atomic && is_within_variable(address, bytes, alignment)) return;
    Value* incoming = ConstantPointerNull::get(builder_.getPtrTy());
    if (access == Access::write) {
      incoming = room_for(type);
      builder_.CreateStore(stored, incoming);
    }
    Value* real =
        call_runtime(builder_, "access", builder_.getPtrTy(),
                     {address, builder_.getInt64(bytes), builder_.getInt32(alignment.value()),
                      code_of(builder_, access), builder_.getInt32(address->getType()->getPointerAddressSpace()),
                      incoming, places_.add(*cast<Instruction>(address.getUser()))});
    address.set(builder_.CreateAddrSpaceCast(real, address->getType()));
  }

  Value* room_for(Type* type) {
    Value*& room = rooms_[type];
    if (!room) room = IRBuilder<>(&function_.getEntryBlock().front()).CreateAlloca(type);
    return room;
  }

  void replace(MemIntrinsic& bulk) {
    const auto number = [&](MaybeAlign alignment) { return builder_.getInt32(alignment.valueOrOne().value()); };
    Value* bytes = builder_.CreateZExt(bulk.getLength(), builder_.getInt64Ty());
    if (auto* copy = dyn_cast<MemTransferInst>(&bulk)) {
      call_runtime(builder_, "copy", builder_.getVoidTy(),
                   {copy->getRawDest(), number(copy->getDestAlign()), copy->getRawSource(),
                    number(copy->getSourceAlign()), bytes, places_.add(bulk)});
    } else {
      Value* byte = builder_.CreateZExt(cast<MemSetInst>(bulk).getValue(), builder_.getInt32Ty());
      call_runtime(builder_, "fill", builder_.getVoidTy(),
                   {bulk.getRawDest(), number(bulk.getDestAlign()), byte, bytes, places_.add(bulk)});
    }
    bulk.eraseFromParent();
  }

  Function& function_;
  const DataLayout& layout_;
  Places& places_;
  IRBuilder<> builder_;
  DenseMap<Type*, Value*> rooms_;
};

}  // namespace

void instrument_accesses(Function& function, Places& places) {
  Instrumenter instrumenter(function, places);
  SmallVector<Instruction*> original(make_pointer_range(instructions(function)));
  SmallVector<AllocaInst*> in_memory;
  for (Instruction* instruction : original)
    if (auto* variable = dyn_cast<AllocaInst>(instruction); variable && !isAllocaPromotable(variable))
      in_memory.push_back(variable);
  for (Instruction* instruction : original) instrumenter.visit(*instruction);
  for (AllocaInst* variable : in_memory) instrumenter.spoil(*variable);
}

}  // namespace emulator

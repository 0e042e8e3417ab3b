// Before:  %old = call double asm "atom.add.relaxed.gpu.f64 $0,[$1],$2;"(ptr %address, double %amount)
// After:   %old = atomicrmw fadd ptr %address, double %amount
//
// Kokkos writes its atomics in assembly. Some have two forms, of which a test of the address space chooses one, and
// both do the same here.
#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Support/Regex.h>

#include "retarget.hpp"

using namespace llvm;

namespace emulator {
namespace {

/// `type` is the first letter of the type in the instruction's name.
AtomicRMWInst::BinOp operation_named(StringRef name, StringRef type) {
  return StringSwitch<AtomicRMWInst::BinOp>(name)
      .Case("add", type == "f" ? AtomicRMWInst::FAdd : AtomicRMWInst::Add)
      .Case("min", type == "s" ? AtomicRMWInst::Min : AtomicRMWInst::UMin)
      .Case("max", type == "s" ? AtomicRMWInst::Max : AtomicRMWInst::UMax)
      .Default(AtomicRMWInst::Xchg);
}

Value* lower(CallInst& call, StringRef name, StringRef type) {
  constexpr auto order = AtomicOrdering::Monotonic;
  IRBuilder<> builder(&call);
  Value* address = call.getArgOperand(0);
  if (name != "cas")
    return builder.CreateAtomicRMW(operation_named(name, type), address, call.getArgOperand(1), {}, order);
  return builder.CreateExtractValue(
      builder.CreateAtomicCmpXchg(address, call.getArgOperand(1), call.getArgOperand(2), {}, order, order), 0);
}

}  // namespace

void lower_atomic_assembly(Function& function) {
  static const Regex atomic(
      R"((atom|red)\.(add|min|max|exch|cas)\.relaxed\.gpu\.([bsuf])(32|64) +(\$0,)?\[\$[01]\](,\$[1-3])+;[}[:space:]]*$)");
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    auto* call = dyn_cast<CallInst>(&instruction);
    const auto* assembly = call ? dyn_cast<InlineAsm>(call->getCalledOperand()) : nullptr;
    SmallVector<StringRef> parts;
    if (!assembly || !atomic.match(assembly->getAsmString(), &parts)) continue;
    Value* old = lower(*call, parts[2], parts[3]);
    if (!call->getType()->isVoidTy()) call->replaceAllUsesWith(old);
    call->eraseFromParent();
  }
}

}  // namespace emulator

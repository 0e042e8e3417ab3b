#include "extensions/kokkos/device.hpp"

#include <llvm/ADT/StringSwitch.h>

#include "extensions/kokkos/calls.hpp"
#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns the type to which the function's first parameter points, or null if the device cannot add that type.
Type* type_of_sum(const Demangled& function, IRBuilderBase& builder) {
  const StringRef name = StringRef(function.parameters).drop_front().split('*').first;
  if (is_contained({"long", "unsigned long", "long long", "unsigned long long"}, name)) return builder.getInt64Ty();
  if (is_contained({"int", "unsigned int"}, name)) return builder.getInt32Ty();
  return StringSwitch<Type*>(name)
      .Case("double", builder.getDoubleTy())
      .Case("float", builder.getFloatTy())
      .Default({});
}

/// Replaces an atomic sum with LLVM's instruction. Kokkos's atomics come from its library desul, which writes them in
/// assembly or as loops.
bool expand_device_sum(CallBase& call, const Demangled& callee) {
  StringRef name = callee.name;
  if (!name.consume_front("desul::atomic_")) return false;
  name.consume_front("fetch_");
  const bool returns_sum = name.consume_back("_fetch");
  IRBuilder<> builder(&call);
  Type* type = type_of_sum(callee, builder);
  if (!type || !is_contained({"add", "sub", "inc", "dec"}, name)) return false;
  const bool is_real = type->isFloatingPointTy();
  Value* amount = is_real ? ConstantFP::get(type, 1) : ConstantInt::get(type, 1);
  if (name == "add" || name == "sub") amount = call.getArgOperand(1);
  if (amount->getType() != type) return false;
  if (name == "sub" || name == "dec") amount = is_real ? builder.CreateFNeg(amount) : builder.CreateNeg(amount);
  Value* result = builder.CreateAtomicRMW(is_real ? AtomicRMWInst::FAdd : AtomicRMWInst::Add, call.getArgOperand(0),
                                          amount, std::nullopt, AtomicOrdering::Monotonic);
  if (returns_sum) result = is_real ? builder.CreateFAdd(result, amount) : builder.CreateAdd(result, amount);
  if (call.getType()->isVoidTy()) result = nullptr;
  replace(as_plain_call(call), result);
  return true;
}

/// Masks the address of a scratch view, which changes nothing. Kokkos aligns it by a remainder, so the analysis would
/// take its numbers to start at any byte, and to overlap.
void show_alignment(CallBase& call) {
  constexpr int word = 8;
  const auto* alignment = dyn_cast<ConstantInt>(call.getArgOperand(2));
  if (!alignment || alignment->getZExtValue() % word != 0 || call.hasFnAttr(expanded_attribute)) return;
  call.addFnAttr(Attribute::get(call.getContext(), expanded_attribute));
  IRBuilder<> builder(&call);
  go_after(call, builder);
  Value* bits = builder.CreatePtrToInt(&call, builder.getInt64Ty());
  Value* masked = builder.CreateIntToPtr(builder.CreateAnd(bits, builder.getInt64(-word)), call.getType());
  call.replaceUsesWithIf(masked, [&](const Use& use) { return use.getUser() != bits; });
}

}  // namespace

bool expand_kokkos_on_device(CallBase& call) {
  const StringRef symbol = call.getCalledFunction() ? call.getCalledFunction()->getName() : "";
  if (!starts_with_any(symbol, {"_ZN5desul", "_ZNK6Kokkos18ScratchMemorySpace"})) return false;
  const Demangled callee = demangled(symbol);
  if (StringRef(callee.name).ends_with("::get_shmem_aligned")) show_alignment(call);
  return expand_device_sum(call, callee);
}

}  // namespace ebb::compiler

#include "extensions/libc/normal_form.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <cerrno>

#include "ir/compatibility.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

void expand_sincos(CallBase& call) {
  IRBuilder<> builder(&call);
  builder.CreateStore(builder.CreateUnaryIntrinsic(Intrinsic::sin, call.getArgOperand(0)), call.getArgOperand(1));
  builder.CreateStore(builder.CreateUnaryIntrinsic(Intrinsic::cos, call.getArgOperand(0)), call.getArgOperand(2));
  replace(call, nullptr);
}

void expand_sincos_intrinsic(CallBase& call) {
  IRBuilder<> builder(&call);
  Value* both = builder.CreateInsertValue(PoisonValue::get(call.getType()),
                                          builder.CreateUnaryIntrinsic(Intrinsic::sin, call.getArgOperand(0)), 0);
  replace(call,
          builder.CreateInsertValue(both, builder.CreateUnaryIntrinsic(Intrinsic::cos, call.getArgOperand(0)), 1));
}

void expand_modf(CallBase& call) {
  IRBuilder<> builder(&call);
  const auto [fraction, whole] = create_modf(call.getArgOperand(0), builder);
  builder.CreateStore(whole, call.getArgOperand(1));
  replace(call, fraction);
}

void expand_realloc(CallBase& call) {
  IRBuilder<> builder(&call);
  Value* old = call.getArgOperand(0);
  Value* size = call.getArgOperand(1);
  Value* fresh = call_c(builder, "malloc", call.getType(), size);
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(builder.CreateIsNotNull(fresh), &call, false));
  Value* old_size = call_c(builder, "malloc_usable_size", size->getType(), old);
  builder.CreateMemCpy(fresh, Align(1), old, Align(1), builder.CreateBinaryIntrinsic(Intrinsic::umin, old_size, size));
  call_c(builder, "free", builder.getVoidTy(), old);
  replace(call, fresh);
}

void expand_posix_memalign(CallBase& call) {
  IRBuilder<> builder(&call);
  Value* fresh = call_c(builder, "memalign", builder.getPtrTy(), {call.getArgOperand(1), call.getArgOperand(2)});
  builder.CreateStore(fresh, call.getArgOperand(0));
  replace(call, builder.CreateSelect(builder.CreateIsNull(fresh), builder.getInt32(ENOMEM), builder.getInt32(0)));
}

/// Under -fno-builtin and _FORTIFY_SOURCE, Clang leaves copies and fills as calls, so they become intrinsics here.
void expand_copy(CallBase& call) {
  IRBuilder<>(&call).CreateMemMove(call.getArgOperand(0), Align(1), call.getArgOperand(1), Align(1),
                                   call.getArgOperand(2));
  replace(call, call.getArgOperand(0));
}

void expand_fill(CallBase& call) {
  IRBuilder<> builder(&call);
  builder.CreateMemSet(call.getArgOperand(0), builder.CreateTrunc(call.getArgOperand(1), builder.getInt8Ty()),
                       call.getArgOperand(2), Align(1));
  replace(call, call.getArgOperand(0));
}

bool is_square(const CallBase& call) {
  const StringRef name = call.getCalledFunction()->getName();
  const bool is_power = call.getIntrinsicID() == Intrinsic::pow || is_contained({"pow", "powf", "powl"}, name);
  return is_power && PatternMatch::match(call.getArgOperand(1), PatternMatch::m_SpecificFP(2));
}

void expand_square(CallBase& call) {
  replace(call, IRBuilder<>(&call).CreateFMul(call.getArgOperand(0), call.getArgOperand(0)));
}

}  // namespace

bool expand_libc(CallInst& call, bool is_elemental) {
  using Expansion = void (*)(CallBase&);
  const StringRef name = call.getCalledFunction()->getName();
  Expansion expand = StringSwitch<Expansion>(name)
                         .Cases({"sincos", "sincosf", "sincosl"}, expand_sincos)
                         .Cases({"modf", "modff", "modfl"}, expand_modf)
                         .Case("realloc", expand_realloc)
                         .Case("posix_memalign", expand_posix_memalign)
                         .Cases({"memcpy", "memmove", "__memcpy_chk", "__memmove_chk"}, expand_copy)
                         .Cases({"memset", "__memset_chk"}, expand_fill)
                         .Default(name.starts_with("llvm.sincos.") ? expand_sincos_intrinsic : nullptr);
  if (is_elemental && is_square(call)) expand = expand_square;
  if (expand) expand(call);
  return expand != nullptr;
}

}  // namespace ebb::compiler

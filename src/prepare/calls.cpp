#include "prepare/calls.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InlineAsm.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "core/compatibility.hpp"
#include "core/functions.hpp"
#include "parallel/openmp.hpp"
#include "prepare/adaptors.hpp"
#include "prepare/complex.hpp"
#include "prepare/cuda.hpp"
#include "prepare/eigen.hpp"
#include "prepare/kokkos.hpp"
#include "prepare/simd.hpp"
#include "prepare/stand_ins.hpp"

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

/// Under -fno-builtin and _FORTIFY_SOURCE these stay calls.
void expand_memory_function(CallBase& call, bool fills) {
  IRBuilder<> builder(&call);
  Value* target = call.getArgOperand(0);
  if (fills) {
    builder.CreateMemSet(target, builder.CreateTrunc(call.getArgOperand(1), builder.getInt8Ty()), call.getArgOperand(2),
                         Align(1));
  } else {
    builder.CreateMemMove(target, Align(1), call.getArgOperand(1), Align(1), call.getArgOperand(2));
  }
  replace(call, target);
}

/// Assembly with no instruction leaves an in-out operand as it was.
void forward_tied_operands(CallBase& call) {
  SmallVector<Value*> outputs;
  const auto constraints = cast<InlineAsm>(call.getCalledOperand())->ParseConstraints();
  for (const auto& constraint : constraints) {
    if (constraint.Type != InlineAsm::isOutput || constraint.isIndirect || !constraint.hasMatchingInput()) continue;
    const auto earlier = ArrayRef(constraints).take_front(constraint.MatchingInput);
    outputs.push_back(call.getArgOperand(count_if(earlier, [](const auto& other) { return other.hasArg(); })));
  }
  IRBuilder<> builder(&call);
  auto* several = dyn_cast<StructType>(call.getType());
  if (outputs.size() == 1 && outputs.front()->getType() == call.getType()) {
    call.replaceAllUsesWith(outputs.front());
  } else if (several && several->elements() ==
                            ArrayRef<Type*>(map_to_vector(outputs, [](Value* output) { return output->getType(); }))) {
    Value* all = PoisonValue::get(several);
    for (const auto [index, output] : enumerate(outputs)) all = builder.CreateInsertValue(all, output, index);
    call.replaceAllUsesWith(all);
  }
}

bool is_square(const CallBase& call) {
  const StringRef name = call.getCalledFunction()->getName();
  const bool is_power = call.getIntrinsicID() == Intrinsic::pow || is_contained({"pow", "powf", "powl"}, name);
  return is_power && PatternMatch::match(call.getArgOperand(1), PatternMatch::m_SpecificFP(2));
}

}  // namespace

void CallNormaliser::normalise(Function& function) {
  SmallVector<CallBase*> calls;
  for (Instruction& instruction : instructions(function))
    if (auto* call = dyn_cast<CallBase>(&instruction)) calls.push_back(call);
  for (CallBase* call : calls) normalise(*call);
}

void CallNormaliser::normalise(CallBase& original) {
  CallBase* call = &original;
  if (auto* alias = dyn_cast<GlobalAlias>(call->getCalledOperand()); alias && !alias->isInterposable())
    call->setCalledOperand(alias->getAliaseeObject());
  if (Function* replacement = library_.replacement(*call)) call->setCalledFunction(replacement);
  if (expand_cuda(*call, library_) || normalise_openmp(*call) ||
      (!library_.is_for_device() && expand_kokkos(*call, library_)))
    return;
  const Role role = library_.role(*call);
  if (is_foreign(*call, role)) return adapt(*call, library_);
  if (role == Role::opaque ? expand_simd(*call) || expand_complex(*call)
                           : role == Role::body && !library_.is_for_device() &&
                                 (expand_eigen_product(*call, library_) || expand_eigen_kernel(*call)))
    return;
  if (role == Role::body && call->getFunctionType()->isVarArg()) return drop_variadic_arguments(*call);
  if (role == Role::body &&
      any_of(call->getCalledFunction()->args(), [](Argument& argument) { return argument.hasByValAttr(); }))
    pass_by_address(*call);
  if (role == Role::inert && call->isInlineAsm()) forward_tied_operands(*call);
  if (!call->getCalledFunction() || !call->getCalledFunction()->isDeclaration()) return;
  if (auto* invoke = dyn_cast<InvokeInst>(call); invoke && (role == Role::elemental || call->doesNotThrow()))
    call = changeToCall(invoke);
  if (!isa<CallInst>(call)) return;

  const StringRef name = call->getCalledFunction()->getName();
  if (is_contained({"sincos", "sincosf", "sincosl"}, name)) return expand_sincos(*call);
  if (name.starts_with("llvm.sincos.")) return expand_sincos_intrinsic(*call);
  if (is_contained({"modf", "modff", "modfl"}, name)) return expand_modf(*call);
  if (name == "realloc") return expand_realloc(*call);
  if (name == "posix_memalign") return expand_posix_memalign(*call);
  if (is_contained({"memcpy", "memmove", "__memcpy_chk", "__memmove_chk"}, name))
    return expand_memory_function(*call, false);
  if (is_contained({"memset", "__memset_chk"}, name)) return expand_memory_function(*call, true);
  if (role != Role::elemental) return;
  if (is_square(*call))
    return replace(*call, IRBuilder<>(call).CreateFMul(call->getArgOperand(0), call->getArgOperand(0)));
  // Setting errno is the only other effect, and it cannot be seen in a file that never reads errno.
  const bool takes_pointer =
      any_of(call->args(), [](const Use& argument) { return argument->getType()->isPointerTy(); });
  if (!takes_pointer && !module_.getFunction("__errno_location") &&
      !call->getCalledFunction()->getName().starts_with("lgamma")) {
    call->setDoesNotAccessMemory();
    call->addFnAttr(Attribute::WillReturn);
    if (name == "sqrt" || name == "sqrtf")  // an instruction, and so no obstacle to vectorising
      replace(*call, IRBuilder<>(call).CreateUnaryIntrinsic(Intrinsic::sqrt, call->getArgOperand(0)));
  }
}

bool CallNormaliser::is_foreign(const CallBase& call, Role role) const {
  const Interface* interface = call.getCalledFunction() ? library_.interface(call) : nullptr;
  if (!interface || role == Role::constant || call.hasFnAttr(unruled_attribute)) return false;
  return interface->has_rule() || (role == Role::opaque && is_contained(interface->is_marked, true));
}

/// The callee never reads them.
void CallNormaliser::drop_variadic_arguments(CallBase& call) {
  const Function& callee = *call.getCalledFunction();
  Function* fixed =
      create_like(callee, FunctionType::get(callee.getReturnType(), callee.getFunctionType()->params(), false),
                  callee.getName() + ".fixed");
  ValueToValueMapTy clones;
  clone_body(callee, *fixed, clones);
  for (Argument& parameter : fixed->args())
    if (Type* type = callee.getParamByValType(parameter.getArgNo()))
      parameter.addAttr(Attribute::getWithByValType(type->getContext(), type));
  IRBuilder<> builder(call.getContext());
  CallBase* replacement = call_instead(
      call, *fixed, to_vector_of<Value*>(drop_end(call.args(), call.arg_size() - fixed->arg_size())), builder);
  replace(call, call.getType()->isVoidTy() ? nullptr : replacement);
  normalise(*replacement);
}

void CallNormaliser::pass_by_address(CallBase& call) {
  Function& callee = *call.getCalledFunction();
  Function*& version = copying_versions_[&callee];
  if (!version) {
    ValueToValueMapTy map;
    version = CloneFunction(&callee, map);
    version->setName(callee.getName() + ".copying");
    version->setLinkage(GlobalValue::InternalLinkage);
    version->setComdat(nullptr);
    IRBuilder<> builder(&version->getEntryBlock(), version->getEntryBlock().begin());
    for (Argument& argument : version->args()) {
      Type* type = argument.getParamByValType();
      if (!type) continue;
      AllocaInst* copy = builder.CreateAlloca(type, nullptr, argument.getName());
      copy->setAlignment(std::max(copy->getAlign(), argument.getParamAlign().valueOrOne()));
      argument.replaceAllUsesWith(copy);
      builder.CreateMemCpy(copy, copy->getAlign(), &argument, argument.getParamAlign(),
                           module_.getDataLayout().getTypeAllocSize(type));
      argument.removeAttr(Attribute::ByVal);
    }
  }
  call.setCalledFunction(version);
  for (unsigned index = 0; index < call.arg_size(); ++index) call.removeParamAttr(index, Attribute::ByVal);
}

}  // namespace ebb::compiler

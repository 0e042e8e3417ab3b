#include "prepare/exceptions.hpp"

#include <llvm/ADT/SmallVectorExtras.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/control_flow.hpp"
#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

void return_exception(Value* landed, Function& function, IRBuilderBase& builder) {
  builder.CreateStore(builder.CreateExtractValue(landed, 0), function.arg_end() - 1);
  Type* type = function.getReturnType();
  builder.CreateRet(type->isVoidTy() ? nullptr : Constant::getNullValue(type));
}

/// The function's last parameter receives every exception that would have left it.
void stop_exceptions(Function& function) {
  IRBuilder<> builder(function.getContext());
  Constant* anything = ConstantPointerNull::get(builder.getPtrTy());
  for (Instruction* instruction : to_vector(make_pointer_range(instructions(function)))) {
    if (auto* pad = dyn_cast<LandingPadInst>(instruction)) pad->addClause(anything);
    if (isa<ResumeInst>(instruction)) {
      builder.SetInsertPoint(instruction);
      return_exception(instruction->getOperand(0), function, builder);
      instruction->eraseFromParent();
    }
    auto* call = dyn_cast<CallInst>(instruction);
    if (!call || call->doesNotThrow() || call->isInlineAsm() || call->getIntrinsicID()) continue;
    builder.SetInsertPoint(BasicBlock::Create(function.getContext(), "stopped", &function));
    builder.SetCurrentDebugLocation(call->getDebugLoc());
    LandingPadInst* pad = builder.CreateLandingPad(StructType::get(builder.getPtrTy(), builder.getInt32Ty()), 1);
    pad->addClause(anything);
    return_exception(pad, function, builder);
    changeToInvokeAndSplitBasicBlock(call, pad->getParent());
  }
}

void call_and_raise(InvokeInst& invoke, Function& catching) {
  Function& caller = *invoke.getFunction();
  BasicBlock* pad = invoke.getUnwindDest();
  BasicBlock* from = invoke.getParent();
  IRBuilder<> builder(&invoke);
  Value* none = ConstantPointerNull::get(builder.getPtrTy());
  Value* thrown = create_variable(caller, builder.getPtrTy(), "thrown");
  builder.CreateStore(none, thrown);
  SmallVector<Value*> arguments(invoke.args());
  arguments.push_back(thrown);
  invoke.replaceAllUsesWith(builder.CreateCall(&catching, arguments));
  Value* exception = builder.CreateLoad(builder.getPtrTy(), thrown);
  BasicBlock* raise = BasicBlock::Create(caller.getContext(), "raise", &caller);
  BasicBlock* unhandled = BasicBlock::Create(caller.getContext(), "unhandled", &caller);
  builder.CreateCondBr(builder.CreateIsNull(exception), invoke.getNormalDest(), raise);
  invoke.eraseFromParent();
  pad->replacePhiUsesWith(from, raise);

  Module& module = *caller.getParent();
  builder.SetInsertPoint(raise);
  builder.CreateInvoke(module.getOrInsertFunction("_Unwind_RaiseException", builder.getInt32Ty(), builder.getPtrTy()),
                       unhandled, pad, exception);
  builder.SetInsertPoint(unhandled);
  builder
      .CreateCall(module.getOrInsertFunction("__cxa_begin_catch", builder.getPtrTy(), builder.getPtrTy()), exception)
      ->setDoesNotThrow();
  builder.CreateCall(module.getOrInsertFunction("_ZSt9terminatev", builder.getVoidTy()))->setDoesNotThrow();
  builder.CreateUnreachable();
}

}  // namespace

void ExceptionReturner::rewrite(Function& function) {
  const BlockSet returning = returning_blocks(function);
  SmallVector<InvokeInst*> caught;
  for (BasicBlock& block : function)
    if (auto* invoke = dyn_cast<InvokeInst>(block.getTerminator());
        invoke && returning.contains(invoke->getUnwindDest()) && library_.role(*invoke) == Role::body)
      caught.push_back(invoke);
  for (InvokeInst* invoke : caught)
    call_and_raise(*invoke, catching_version(*invoke->getCalledFunction(), function.getPersonalityFn()));
}

Function& ExceptionReturner::catching_version(Function& callee, Constant* personality) {
  Function*& version = versions_[&callee];
  if (version) return *version;
  SmallVector<Type*> parameters(callee.getFunctionType()->params());
  parameters.push_back(PointerType::getUnqual(callee.getContext()));
  version =
      create_like(callee, FunctionType::get(callee.getReturnType(), parameters, false), callee.getName() + ".catching");
  ValueToValueMapTy clones;
  clone_body(callee, *version, clones);
  version->setPersonalityFn(personality);
  stop_exceptions(*version);
  version->setDoesNotThrow();
  return *version;
}

}  // namespace ebb::compiler

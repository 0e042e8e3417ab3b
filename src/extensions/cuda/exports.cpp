#include "extensions/cuda/exports.hpp"

#include "ir/operations.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {

std::uint64_t context_bytes(const Library& library) {
  return cast<ConstantInt>(library.support("context_bytes")->front().getTerminator()->getOperand(0))->getZExtValue();
}

std::string device_export_name(const Function& plain, StringRef part, const Library& library) {
  return ("ebb1_" + part + "_" + Twine(context_bytes(library)) + "_" + plain.getName()).str();
}

void call_device_export(CallBase& clone, ArrayRef<Value*> shadows, Value& thread, const Flow& flow,
                        IRBuilderBase& builder) {
  const Library& library = flow.library();
  const auto& plain = cast<Function>(*clone.getArgOperand(0));
  Value* none = ConstantPointerNull::get(builder.getPtrTy());
  SmallVector<Value*> arguments{none};
  append_range(arguments, drop_begin(clone.args()));
  arguments.append({&thread, none});
  append_range(arguments, shadows);
  if (flow.request().mode == Mode::forward) {
    call_c(builder, device_export_name(plain, "jvp", library), builder.getVoidTy(), arguments)->setConvergent();
  } else {
    builder.CreateCall(library.support("reserve"), {&thread, builder.getInt64(context_bytes(library))});
    CallInst* frame = call_c(builder, device_export_name(plain, "primal", library), builder.getPtrTy(), arguments);
    frame->setConvergent();
    FunctionCallee propagate = clone.getModule()->getOrInsertFunction(
        device_export_name(plain, "propagate", library), builder.getVoidTy(), builder.getPtrTy(), builder.getPtrTy());
    cast<Function>(propagate.getCallee())->setConvergent();
    mark_linear(*emit(builder, Operation::pullback, StructType::get(builder.getContext()),
                      {propagate.getCallee(), frame, &thread}));
  }
  clone.eraseFromParent();
}

}  // namespace ebb::compiler

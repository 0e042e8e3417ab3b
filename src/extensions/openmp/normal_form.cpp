#include "extensions/openmp/normal_form.hpp"

#include <llvm/Transforms/Utils/Cloning.h>

#include "ir/functions.hpp"
#include "ir/program.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Copies an outlined function, and makes the copy ask for its own thread's number. The original stays, because a
/// region with a false `if` clause calls it directly.
Function* create_region(Function& outlined) {
  ValueToValueMapTy clones;
  Function* region = CloneFunction(&outlined, clones);
  region->setName("ebb.region");
  make_region(*region);
  AllocaInst* number = create_variable(*region, Type::getInt32Ty(region->getContext()), "thread");
  IRBuilder<> builder(&region->getEntryBlock(), region->getEntryBlock().getFirstNonPHIOrDbgOrAlloca());
  builder.CreateStore(thread_number(builder), number);
  for (const unsigned index : {0, 1}) region->getArg(index)->replaceAllUsesWith(number);
  return region;
}

void call_region(CallBase& fork) {
  IRBuilder<> builder(&fork);
  SmallVector<Value*> arguments(2, ConstantPointerNull::get(builder.getPtrTy()));
  append_range(arguments, drop_begin(fork.args(), 3));
  builder.CreateCall(create_region(*cast<Function>(fork.getArgOperand(2))), arguments);
  replace(fork, nullptr);
}

}  // namespace

bool normalise_openmp(CallBase& call) {
  const StringRef name = call.getCalledOperand()->getName();
  if (name == "__kmpc_fork_call" && isa<Function>(call.getArgOperand(2))) {
    call_region(call);
    return true;
  }
  const bool begins = is_contained({"__kmpc_reduce", "__kmpc_reduce_nowait"}, name);
  if (!begins && !is_contained({"__kmpc_end_reduce", "__kmpc_end_reduce_nowait"}, name)) return false;
  IRBuilder<> builder(&call);
  const std::array arguments{call.getArgOperand(0), call.getArgOperand(1), call.getArgOperand(call.arg_size() - 1)};
  call_c(builder, begins ? "__kmpc_critical" : "__kmpc_end_critical", builder.getVoidTy(), arguments)
      ->addFnAttr(Attribute::get(call.getContext(), reduction_attribute));
  if (name == "__kmpc_end_reduce")
    call_c(builder, "__kmpc_barrier", builder.getVoidTy(), ArrayRef(arguments).drop_back());
  replace(call, begins ? builder.getInt32(1) : nullptr);
  return true;
}

Value* thread_number(IRBuilderBase& builder) {
  return call_c(builder, "__kmpc_global_thread_num", builder.getInt32Ty(),
                ConstantPointerNull::get(builder.getPtrTy()));
}

void lock_around(Instruction& atomic, const Library& library) {
  IRBuilder<> builder(&atomic);
  builder.CreateCall(library.support("lock_atomics"));
  builder.SetInsertPoint(atomic.getNextNode());
  builder.CreateCall(library.support("unlock_atomics"));
  make_plain(atomic);
}

}  // namespace ebb::compiler

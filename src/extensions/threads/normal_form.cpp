#include "extensions/threads/normal_form.hpp"

#include <llvm/ADT/StringSwitch.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/functions.hpp"
#include "prepare/builders.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

// These are the positions of the deleting destructor and of `_M_run` in the virtual table of std::thread::_State.
constexpr unsigned deleter_slot = 1;
constexpr unsigned run_slot = 2;

/// Returns a thread's function, or a copy of it that returns where it called `pthread_exit` with no cleanups to run.
Value* without_exits(Value* routine) {
  auto* function = dyn_cast<Function>(routine);
  const auto is_exit = [](const Instruction& any) {
    return isa<CallInst>(any) && cast<CallInst>(any).getCalledOperand()->getName() == "pthread_exit";
  };
  if (!function || !function->getReturnType()->isPointerTy() || none_of(instructions(function), is_exit))
    return routine;
  Function* copy = create_like(*function, function->getFunctionType(), function->getName() + ".returning");
  ValueToValueMapTy clones;
  clone_body(*function, *copy, clones);
  for (Instruction* exit : to_vector(make_pointer_range(make_filter_range(instructions(copy), is_exit)))) {
    changeToUnreachable(exit->getNextNode());
    exit->getNextNode()->eraseFromParent();
    IRBuilder<>(exit->getParent()).CreateRet(exit->getOperand(0));
    exit->eraseFromParent();
  }
  return copy;
}

class Expansion {
 public:
  Expansion(CallBase& call, const Flow& flow)
      : call_(call), flow_(flow), builder_(&call), pointer_(builder_.getPtrTy()) {}

  void start_std_thread() {
    Value* owner = call_.getArgOperand(1);
    Value* state = builder_.CreateLoad(pointer_, owner);
    builder_.CreateStore(Constant::getNullValue(pointer_), owner);
    start(Constant::getNullValue(pointer_), state, [&](Function& job, IRBuilderBase& inside) {
      for (const unsigned slot : {run_slot, deleter_slot}) {
        Value* table = inside.CreateLoad(pointer_, job.getArg(0));
        Value* member = inside.CreateLoad(pointer_, inside.CreateConstInBoundsGEP1_32(pointer_, table, slot));
        inside.CreateCall(FunctionType::get(inside.getVoidTy(), pointer_, false), member, job.getArg(0));
      }
    });
    finish("after_std_thread", call_.getArgOperand(0));
  }

  void start_posix_thread() {
    Value* routine = without_exits(call_.getArgOperand(2));
    start(call_.getArgOperand(1), {call_.getArgOperand(3), routine}, [&](Function& job, IRBuilderBase& inside) {
      Value* result = inside.CreateCall(FunctionType::get(pointer_, pointer_, false),
                                        isa<Function>(routine) ? routine : job.getArg(1), job.getArg(0));
      inside.CreateCall(flow_.library().support("leave_result"), result);
    });
    finish("after_thread", call_.getArgOperand(0));
  }

  void join_std_thread() { finish("join_std_thread", {call_.getArgOperand(0), place()}); }
  void join_posix_thread() { finish("join_thread", {call_.getArgOperand(0), call_.getArgOperand(1), place()}); }

 private:
  Value* place() { return builder_.CreateGlobalString(flow_.place_of(call_)); }

  void start(Value* attributes, ArrayRef<Value*> arguments, function_ref<void(Function&, IRBuilderBase&)> fill) {
    Function& caller = *call_.getFunction();
    const SmallVector<Type*> parameters(arguments.size(), pointer_);
    Function* job = create_like(caller, FunctionType::get(builder_.getVoidTy(), parameters, false), "ebb.thread");
    make_region(*job, "thread");
    IRBuilder<> inside(BasicBlock::Create(caller.getContext(), "entry", job));
    fill(*job, inside);
    inside.CreateRetVoid();
    borrow_position(*job, caller);
    builder_.CreateCall(flow_.library().support("before_thread"), {attributes, place()});
    builder_.CreateCall(job, arguments)->setDoesNotThrow();
  }

  void finish(StringRef support, ArrayRef<Value*> arguments) {
    CallBase* instead = call_instead(call_, *flow_.library().support(support), arguments, builder_);
    call_.replaceAllUsesWith(instead);
    call_.eraseFromParent();
  }

  CallBase& call_;
  const Flow& flow_;
  IRBuilder<> builder_;
  Type* pointer_;
};

using Expander = void (Expansion::*)();

Expander expander_of(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return StringSwitch<Expander>(call ? call->getCalledOperand()->getName() : "")
      .StartsWith("_ZNSt6thread15_M_start_threadESt10unique_ptr", &Expansion::start_std_thread)
      .Case("_ZNSt6thread4joinEv", &Expansion::join_std_thread)
      .Case("pthread_create", &Expansion::start_posix_thread)
      .Case("pthread_join", &Expansion::join_posix_thread)
      .Default(nullptr);
}

}  // namespace

bool starts_or_joins(const Instruction& instruction) { return expander_of(instruction) != nullptr; }

bool joins(const CallBase& call) {
  return is_contained({&Expansion::join_std_thread, &Expansion::join_posix_thread}, expander_of(call));
}

void expand_thread_call(CallBase& call, const Flow& flow) { (Expansion(call, flow).*expander_of(call))(); }

// The result goes through memory, because the results of a region are sums over its threads.
void add_root(Function& thunk) {
  IRBuilder<> builder(thunk.getContext());
  SmallVector<Type*> parameters(thunk.getFunctionType()->params());
  parameters.push_back(builder.getPtrTy());
  Function* root = create_like(thunk, FunctionType::get(builder.getVoidTy(), parameters, false), "ebb.root");
  make_region(*root, "root");
  move_blocks(thunk, *root);
  for (auto [old, parameter] : zip(thunk.args(), root->args())) old.replaceAllUsesWith(&parameter);
  for (BasicBlock& block : *root)
    if (auto* exit = dyn_cast<ReturnInst>(block.getTerminator()); exit && exit->getReturnValue()) {
      builder.SetInsertPoint(exit);
      builder.CreateStore(exit->getReturnValue(), root->arg_end() - 1);
      builder.CreateRetVoid();
      exit->eraseFromParent();
    }

  builder.SetInsertPoint(BasicBlock::Create(thunk.getContext(), "entry", &thunk));
  Type* type = thunk.getReturnType();
  auto arguments = to_vector_of<Value*>(make_pointer_range(thunk.args()));
  arguments.push_back(builder.CreateAlloca(type->isVoidTy() ? builder.getInt8Ty() : type, nullptr, "result"));
  builder.CreateCall(root, arguments);
  builder.CreateRet(type->isVoidTy() ? nullptr : builder.CreateLoad(type, arguments.back()));
  borrow_position(thunk, *root);
}

}  // namespace ebb::compiler

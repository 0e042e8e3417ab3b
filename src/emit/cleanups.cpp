#include "emit/cleanups.hpp"

#include <llvm/ADT/DepthFirstIterator.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "ir/control_flow.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool calls(const Instruction& instruction, StringRef name) {
  return isa<CallBase>(instruction) && cast<CallBase>(instruction).getCalledOperand()->getName() == name;
}

/// Returns whether the code after a landing pad catches the exception, instead of only cleaning up.
bool handles(const BasicBlock& pad) {
  return any_of(depth_first(&pad), [](const BasicBlock* block) {
    return any_of(*block, [](const Instruction& instruction) {
      return isa<ReturnInst>(instruction) || calls(instruction, "__cxa_throw") ||
             calls(instruction, "__cxa_get_exception_ptr") ||
             (isa<IntrinsicInst>(instruction) &&
              cast<IntrinsicInst>(instruction).getIntrinsicID() == Intrinsic::eh_typeid_for) ||
             (calls(instruction, "__cxa_begin_catch") && !instruction.use_empty());
    });
  });
}

/// Returns whether a cleanup's call only frees memory. A function from a system header is taken to do so if all of its
/// own calls do, which excludes a container that runs a destructor of the user's.
bool only_frees(const CallBase& call, const Library& library, int depth = 3) {
  const Function* callee = call.getCalledFunction();
  if (call.doesNotReturn() || isa<IntrinsicInst>(call) || operation_of(call) != Operation::none ||
      (callee && library.is_support(*callee)) || is_contained({Role::deallocate, Role::exception}, library.role(call)))
    return true;
  return callee && !callee->isDeclaration() && callee->hasFnAttribute(system_attribute) &&
         all_of(instructions(callee), [&](const Instruction& inner) {
           const auto* next = dyn_cast<CallBase>(&inner);
           return !next || next->getCalledFunction() == callee || (depth > 0 && only_frees(*next, library, depth - 1));
         });
}

bool only_frees(const BasicBlock& pad, const Library& library) {
  return all_of(depth_first(&pad), [&](const BasicBlock* block) {
    return all_of(*block, [&](const Instruction& instruction) {
      const auto* store = dyn_cast<StoreInst>(&instruction);
      if (store) return !store->getDebugLoc() || !library.is_users_file(path_of(*store->getDebugLoc()->getScope()));
      return !isa<CallBase>(instruction) || only_frees(cast<CallBase>(instruction), library);
    });
  });
}

/// Returns whether the call can throw only because an allocation fails.
bool fails_only_for_memory(const CallBase& call, const Library& library, DenseSet<const Function*>& seen) {
  const Function* callee = call.getCalledFunction();
  if (call.doesNotThrow() || operation_of(call) != Operation::none) return true;
  if (!callee) return false;
  if (library.is_support(*callee) || !seen.insert(callee).second) return true;
  if (callee->isDeclaration())
    return is_contained({"_Znwm", "_Znam", "_ZSt17__throw_bad_allocv", "_ZSt20__throw_length_errorPKc",
                         "_ZSt28__throw_bad_array_new_lengthv", "__cxa_rethrow", "__cxa_end_catch"},
                        callee->getName());
  return all_of(instructions(callee), [&](const Instruction& inner) {
    return !isa<CallBase>(inner) || fails_only_for_memory(cast<CallBase>(inner), library, seen);
  });
}

void watch(InvokeInst& invoke) {
  IRBuilder<> builder(&invoke);
  const bool always_throws = invoke.doesNotReturn() || calls(invoke, "__cxa_rethrow");
  if (!calls(invoke, "__cxa_rethrow")) {
    CallInst* call = builder.Insert(createCallMatchingInvoke(&invoke));
    call->takeName(&invoke);
    call->addFnAttr(Attribute::get(call->getContext(), watched_attribute));
    invoke.replaceAllUsesWith(call);
    // The cleanups now follow the call, so `noreturn` would get them deleted as unreachable.
    call->removeFnAttr(Attribute::NoReturn);
    if (Function* callee = call->getCalledFunction()) callee->removeFnAttr(Attribute::NoReturn);
  }
  builder.CreateCondBr(
      always_throws ? builder.getTrue() : cast<Value>(emit(builder, Operation::has_thrown, builder.getInt1Ty(), {})),
      invoke.getUnwindDest(), invoke.getNormalDest());
  invoke.eraseFromParent();
}

}  // namespace

void lower_cleanups(Function& function, Unit& unit) {
  BlockSet unwinding;
  SmallVector<std::pair<InvokeInst*, bool>> invokes;
  for (BasicBlock& block : function)
    if (block.isLandingPad()) unwinding.insert(df_begin(&block), df_end(&block));
  for (BasicBlock& block : function)
    if (auto* invoke = dyn_cast<InvokeInst>(block.getTerminator())) {
      if (handles(*invoke->getUnwindDest()))
        return unit.refuse(invoke, "a call whose exception is caught", "catch it outside the function");
      const bool may_throw = !unwinding.contains(&block) || calls(*invoke, "__cxa_rethrow");
      DenseSet<const Function*> seen;
      const bool is_dropped =
          only_frees(*invoke->getUnwindDest(), unit.library) && fails_only_for_memory(*invoke, unit.library, seen);
      invokes.emplace_back(invoke, may_throw && !is_dropped);
    }
  for (const auto [invoke, is_watched] : invokes) is_watched ? watch(*invoke) : static_cast<void>(changeToCall(invoke));
  for (Instruction& instruction : make_early_inc_range(instructions(function))) {
    const bool goes_on = isa<ResumeInst>(instruction) ||
                         (calls(instruction, "__cxa_rethrow") && unwinding.contains(instruction.getParent()));
    IRBuilder<> builder(&instruction);
    if (goes_on) emit(builder, Operation::rethrow, builder.getVoidTy(), {})->setDoesNotReturn();
    if (isa<ResumeInst>(instruction)) builder.CreateUnreachable();
    if (!goes_on && !isa<LandingPadInst>(instruction) && !calls(instruction, "__cxa_begin_catch") &&
        !calls(instruction, "__cxa_end_catch"))
      continue;
    if (!instruction.use_empty()) instruction.replaceAllUsesWith(PoisonValue::get(instruction.getType()));
    instruction.eraseFromParent();
  }
  removeUnreachableBlocks(function);
}

}  // namespace ebb::compiler

#include "extensions/cuda/measure.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

#include "extensions/cuda/calls.hpp"
#include "extensions/cuda/lower.hpp"
#include "extensions/cuda/objects.hpp"
#include "ir/control_flow.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "ir/passes.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// This many rounds are enough for any chain of EBB_CONSTANT functions that is not recursive.
constexpr unsigned most_inlining_rounds = 16;

void erase(Instruction& instruction) {
  if (!instruction.use_empty()) instruction.replaceAllUsesWith(Constant::getNullValue(instruction.getType()));
  instruction.eraseFromParent();
}

class Measurer {
 public:
  /// If `together` is set, the measure keeps the kernel's writes to shared memory and its synchronisation points.
  Measurer(const Function& primal, const Library& library, bool together) : library_(library), together_(together) {
    function_ = create_like(
        primal, FunctionType::get(Type::getVoidTy(primal.getContext()), primal.getFunctionType()->params(), false),
        "measure");
    ValueToValueMapTy clones;
    clone_body(primal, *function_, clones);
    end_after_forward_sweep();
    count_allocations();
    inline_calls();
    for (Instruction* instruction : all()) drop_effects(*instruction);
    position_calls(*function_);
    Passes("sroa,adce,simplifycfg,adce,loop(loop-deletion),simplifycfg,adce").run(*function_);
  }

  [[nodiscard]] bool needs_other_threads() const {
    return any_of(instructions(function_), [&](const Instruction& instruction) {
      const auto* load = dyn_cast<LoadInst>(&instruction);
      return load ? any_of(objects_at(load->getPointerOperand()), is_in_shared_memory) : is_sync_point(instruction);
    });
  }

  [[nodiscard]] Measure result() const {
    Measure measure{function_, detail::TapeSize::by_arguments, nullptr};
    for (Instruction& instruction : instructions(function_)) {
      const auto* load = dyn_cast<LoadInst>(&instruction);
      auto* call = dyn_cast<CallBase>(&instruction);
      if ((load && !all_of(objects_at(load->getPointerOperand()), IsaPred<Argument, AllocaInst>)) ||
          isa<MemTransferInst>(instruction))
        measure.size = detail::TapeSize::by_memory;
      if (call && is_unknown(*call)) measure.obstacle = call;
    }
    return measure;
  }

 private:
  [[nodiscard]] SmallVector<Instruction*> all() const { return to_vector(make_pointer_range(instructions(function_))); }

  [[nodiscard]] bool calls(const Instruction& instruction, ArrayRef<StringRef> names) const {
    const auto* call = dyn_cast<CallInst>(&instruction);
    return call && any_of(names, [&](StringRef name) { return call->getCalledFunction() == library_.support(name); });
  }

  [[nodiscard]] bool is_sync_point(const Instruction& instruction) const {
    return calls(instruction, {"barrier", "count_votes", "running_lanes", "outlast"}) ||
           (isa<CallBase>(instruction) && library_.describe(cast<CallBase>(instruction)).sync != Sync::none);
  }

  [[nodiscard]] bool is_unknown(const CallBase& call) const {
    const Function* callee = call.getCalledFunction();
    if (!callee) return !call.isInlineAsm();
    return !callee->isIntrinsic() && !library_.is_support(*callee) && operation_of(call) == Operation::none &&
           !is_of_libdevice(*callee);
  }

  /// Puts a return where the forward sweep ends. A path that never returns, such as a failed assertion, gets one too,
  /// and is left for the derivative to report.
  void end_after_forward_sweep() {
    const BlockSet returning = returning_blocks(*function_);
    SmallVector<Instruction*> ends;
    for (BasicBlock& block : *function_) {
      const auto end = find_if(block, [&](const Instruction& at) {
        return isa<ReturnInst>(at) || calls(at, {"check_limit"}) || (!returning.contains(&block) && !isa<PHINode>(at));
      });
      if (end != block.end()) ends.push_back(&*end);
    }
    for (Instruction* end : ends) {
      BasicBlock* block = end->getParent();
      changeToUnreachable(end);
      ReplaceInstWithInst(block->getTerminator(), ReturnInst::Create(block->getContext()));
    }
    removeUnreachableBlocks(*function_);
  }

  void count_allocations() {
    Value* thread = thread_of(*function_);
    for (CallInst* call : tape_allocations(*function_, library_)) {
      IRBuilder<> builder(call);
      builder.CreateCall(library_.support("allocate"),
                         {thread, builder.CreateAdd(call->getArgOperand(call->arg_size() - 1),
                                                    builder.getInt64(overhead_of(*call, library_)))});
      if (overhead_of(*call, library_) > 0)  // Without its side effects, the loop may never end.
        ReplaceInstWithInst(
            SplitBlockAndInsertIfThen(builder.CreateCall(library_.support("is_full"), thread), call, true),
            ReturnInst::Create(call->getContext()));
      erase(*call);
    }
  }

  void inline_calls() {
    position_calls(*function_);
    for (unsigned round = 0; round < most_inlining_rounds; ++round)
      for (Instruction* instruction : all())
        if (auto* call = dyn_cast<CallBase>(instruction);
            call && is_unknown(*call) && library_.describe(*call).effects.writes_numbers) {
          InlineFunctionInfo info;
          InlineFunction(*call, info);
        }
    Passes("sroa").run(*function_);
  }

  [[nodiscard]] bool may_write(const Value* address) const {
    return all_of(objects_at(address), [&](const Value* object) {
      return isa<AllocaInst>(object) || (together_ && is_in_shared_memory(object));
    });
  }

  void drop_effects(Instruction& instruction) {
    if (const auto* store = dyn_cast<StoreInst>(&instruction); store && !may_write(store->getPointerOperand()))
      return erase(instruction);
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) && !may_write(instruction.getOperand(0)))
      return erase(instruction);
    auto* call = dyn_cast<CallBase>(&instruction);
    if (!call || calls(*call, {"allocate", "is_full", "shared_bytes"}) || (together_ && is_sync_point(*call)) ||
        call->isLifetimeStartOrEnd())
      return;
    if (const auto* transfer = dyn_cast<MemIntrinsic>(call))
      return may_write(transfer->getRawDest()) ? void() : erase(*call);
    if (calls(*call, {"allocate_shadow"}) || operation_of(*call) == Operation::locate || call->getType()->isVoidTy())
      return erase(*call);
    if (library_.role(*call) == Role::elemental) return;  // An elemental may have a second result.
    // Any other call is declared pure, so that the optimiser deletes it unless its result is needed.
    call->removeFnAttr(Attribute::Convergent);
    call->setDoesNotAccessMemory();
    call->setDoesNotThrow();
    call->addFnAttr(Attribute::WillReturn);
  }

  const Library& library_;
  bool together_;
  Function* function_;
};

}  // namespace

SmallVector<CallInst*> tape_allocations(Function& function, const Library& library) {
  SmallVector<CallInst*> found;
  for (Instruction& instruction : instructions(function))
    for (const StringRef name : {"allocate", "allocate_arrays", "next_record", "reserve"})
      if (auto* call = dyn_cast<CallInst>(&instruction); call && call->getCalledFunction() == library.support(name))
        found.push_back(call);
  return found;
}

std::uint64_t overhead_of(const CallInst& allocation, const Library& library) {
  return allocation.getCalledFunction() == library.support("next_record") ? size_of(Kind::pointer) : 0;
}

Measure create_measure(const Function& primal, const Library& library) {
  const Measurer alone(primal, library, false);
  if (!alone.needs_other_threads()) return alone.result();
  alone.result().function->eraseFromParent();
  return Measurer(primal, library, true).result();
}

}  // namespace ebb::compiler

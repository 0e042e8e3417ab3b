#include "reverse/reloads.hpp"

#include <llvm/IR/InstIterator.h>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether linear code uses a primal value, or its negation, directly.
bool is_partial(const Value& value, const LinearSet& linear) {
  return any_of(value.users(), [&](const User* user) {
    return linear.contains(user) || (isa<UnaryOperator>(user) && is_partial(*user, linear));
  });
}

}  // namespace

void undo_stores(ControlFlow& flow, LinearSet& linear, ArrayRef<Loop*> separated, const LinearFunction& function,
                 Knowledge& knowledge) {
  const auto is_separated = [&](const Instruction* at) {
    return any_of(separated, [&](const Loop* loop) { return loop->contains(at); });
  };
  const bool is_on_device = knowledge.activity.flow().request().is_on_device();
  DenseMap<const Value*, Instruction*> copies;
  for (BasicBlock* block : flow.blocks())
    for (Instruction& instruction : *block)
      if (isa<StoreInst>(instruction)) copies[function.origins.lookup(&instruction)] = &instruction;

  SetVector<const StoreInst*> chosen;
  for (BasicBlock* block : flow.blocks())
    for (const Instruction& instruction : *block) {
      const auto* load = dyn_cast_or_null<LoadInst>(function.origins.lookup(&instruction));
      if (!load || knowledge.restored.contains(load) || is_separated(&instruction)) continue;
      // A device recomputes nearly anything rather than store it.
      if (!(is_on_device ? feeds_linear : is_partial)(instruction, linear)) continue;
      const auto stores = knowledge.overwrites.stores_to_undo(*load);
      const auto pays = [&](const StoreInst* store) {
        const Instruction* copy = copies.lookup(store);
        return copy && !is_separated(copy) && contention_of(*copy) == Contention::none &&
               flow.loops().getLoopDepth(copy->getParent()) < flow.loops().getLoopDepth(block);
      };
      if (!stores || !all_of(*stores, pays)) continue;
      knowledge.restored.insert(load);
      insert_all(chosen, *stores);
    }
  for (const StoreInst* original : chosen) {
    auto& store = cast<StoreInst>(*copies[original]);
    IRBuilder<> builder(&store);
    LoadInst* old = builder.CreateAlignedLoad(store.getValueOperand()->getType(), store.getPointerOperand(),
                                              store.getAlign(), "old");
    CallInst* undo = emit(builder, Operation::undo, builder.getVoidTy(), {store.getPointerOperand(), old});
    for (Instruction* access : std::initializer_list<Instruction*>{old, undo})
      access->copyMetadata(store, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
    mark_linear(*undo);
    linear.insert(undo);
    knowledge.undone.insert(original);
    knowledge.note_reload(*original);
  }
}

void name_survivors(Function& primal, const LinearFunction& function, Knowledge& knowledge) {
  const Flow& flow = knowledge.activity.flow();
  for (Instruction& instruction : instructions(primal)) {
    const auto* original = dyn_cast_or_null<CallBase>(function.origins.lookup(&instruction));
    if (!original || flow.library().role(*original) != Role::routine || instruction.getType()->isVoidTy()) continue;
    unsigned survivors = 0;
    for (const auto [index, array] : enumerate(arrays_of(*original))) {
      if (!knowledge.overwrites.survives(*original, *array.address, 0, nullptr)) continue;
      survivors |= 1U << index;
      for (const Target& target : flow.targets(*array.address)) knowledge.reloaded.insert(target.object);
    }
    auto& call = cast<CallBase>(instruction);
    call.setArgOperand(call.arg_size() - 1, ConstantInt::get(Type::getInt32Ty(call.getContext()), survivors));
  }
}

void prolong_reloaded(Function& thunk, const LinearFunction& function, const Knowledge& knowledge) {
  const Flow& flow = knowledge.activity.flow();
  for (Instruction& end : make_early_inc_range(instructions(thunk))) {
    const auto* original = dyn_cast_or_null<CallBase>(function.origins.lookup(&end));
    if (!original || !knowledge.overwrites.can_wait(*original) ||
        none_of(flow.targets(*released_address(*original)),
                [&](const Target& target) { return knowledge.reloaded.contains(target.object); }))
      continue;
    if (!end.isLifetimeStartOrEnd()) {
      IRBuilder<> builder(&end);
      builder.CreateCall(flow.library().support("free_later"),
                         deferred_arguments(cast<CallBase>(end), thunk.getArg(function.original->arg_size()), builder));
    }
    end.eraseFromParent();
  }
}

}  // namespace ebb::compiler

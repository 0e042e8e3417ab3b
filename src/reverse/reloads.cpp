#include "reverse/reloads.hpp"

#include <llvm/IR/InstIterator.h>

#include "ir/compatibility.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "storage/plan.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether linear code uses a primal value, or its negation, directly.
bool is_partial(const Value& value, const LinearSet& linear) {
  return any_of(value.users(), [&](const User* user) {
    return linear.contains(user) || (isa<UnaryOperator>(user) && is_partial(*user, linear));
  });
}

/// Returns where the `undo` of a store goes. At the end of an iteration it comes first in the reverse, so that the
/// whole iteration then finds memory as it was at its start.
/// The original code decides that, as it does for `stores_to_undo`.
Instruction& place_of_undo(StoreInst& store, const StoreInst& original, ControlFlow& flow, ControlFlow& root) {
  const Loop* loop = root.loops().getLoopFor(original.getParent());
  if (!loop || !is_undone_first(original, *loop, root)) return store;
  return *flow.loops().getLoopFor(store.getParent())->getLoopLatch()->getTerminator();
}

CallInst* add_undo(StoreInst& store, Instruction& place, LinearSet& linear) {
  IRBuilder<> builder(&store);
  LoadInst* old =
      builder.CreateAlignedLoad(store.getValueOperand()->getType(), store.getPointerOperand(), store.getAlign(), "old");
  builder.SetInsertPoint(&place);
  CallInst* undo = emit(builder, Operation::undo, builder.getVoidTy(), {store.getPointerOperand(), old});
  for (Instruction* access : std::initializer_list<Instruction*>{old, undo})
    access->copyMetadata(store, {LLVMContext::MD_alias_scope, LLVMContext::MD_noalias});
  mark_linear(*undo);
  linear.insert(undo);
  return undo;
}

void note_undone(const StoreInst& original, Knowledge& knowledge) {
  knowledge.undone.insert(&original);
  knowledge.note_reload(original);
}

}  // namespace

void undo_stores(ControlFlow& flow, LinearSet& linear, ArrayRef<Loop*> separated, const LinearFunction& function,
                 Knowledge& knowledge) {
  const auto is_separated = [&](const Instruction* at) {
    return any_of(separated, [&](const Loop* loop) { return loop->contains(at); });
  };
  const Request& request = knowledge.activity.flow().request();
  MapVector<const Value*, StoreInst*> copies;
  BlockSet busy;
  for (BasicBlock* block : flow.blocks())
    for (Instruction& instruction : *block) {
      if (linear.contains(&instruction)) busy.insert(block);
      if (auto* store = dyn_cast<StoreInst>(&instruction);
          store && !is_separated(store) && contention_of(*store) == Contention::none)
        copies[function.origins.lookup(store)] = store;
    }

  DenseSet<const Value*> chosen;
  DenseSet<const Value*> offered;
  for (BasicBlock* block : flow.blocks())
    for (const Instruction& instruction : *block) {
      const auto* load = dyn_cast_or_null<LoadInst>(function.origins.lookup(&instruction));
      if (!load || knowledge.restored.contains(load) || is_separated(&instruction)) continue;
      const auto stores = knowledge.overwrites.stores_to_undo(*load);
      if (!stores || !all_of(*stores, [&](const StoreInst* store) { return copies.contains(store); })) continue;
      const auto is_shallower = [&](const StoreInst* store) {
        return flow.loops().getLoopDepth(copies[store]->getParent()) < flow.loops().getLoopDepth(block);
      };
      // An offer that is not taken must not leave a loop in the reverse sweep.
      const auto is_reversed = [&](const StoreInst* store) { return busy.contains(copies[store]->getParent()); };
      // A device recomputes nearly anything rather than store it.
      if ((request.is_on_device() ? feeds_linear : is_partial)(instruction, linear) && all_of(*stores, is_shallower)) {
        knowledge.restored.insert(load);
        insert_all(chosen, *stores);
      } else if (request.is_final_on_host() && all_of(*stores, is_reversed)) {
        knowledge.restorable[load] = *stores;
        insert_all(offered, *stores);
      }
    }
  for (const auto& [original, store] : copies)
    if (chosen.contains(original)) {
      add_undo(*store, place_of_undo(*store, cast<StoreInst>(*original), flow, knowledge.root), linear);
      note_undone(cast<StoreInst>(*original), knowledge);
    } else if (offered.contains(original)) {
      CallInst* offer = knowledge.offers[cast<StoreInst>(original)] =
          add_undo(*store, place_of_undo(*store, cast<StoreInst>(*original), flow, knowledge.root), linear);
      offer->setMetadata(offer_metadata, MDNode::get(offer->getContext(), {}));
    }
}

void take_offers(Scope& scope, LinearSet& linear, Knowledge& knowledge) {
  const SetVector<Value*> taken = knowledge.offers.empty() ? SetVector<Value*>() : choose_offers(scope);
  for (const auto& [store, offer] : knowledge.offers.takeVector()) {
    if (taken.contains(offer)) {
      offer->setMetadata(offer_metadata, nullptr);
      insert_all(scope.needed, offer->operand_values());
      note_undone(*store, knowledge);
    } else {
      linear.erase(offer);
      offer->eraseFromParent();
    }
  }
  for (const auto& [load, stores] : knowledge.restorable)
    if (all_of(stores, [&](const StoreInst* store) { return knowledge.undone.contains(store); }))
      knowledge.restored.insert(load);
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
  SmallSetVector<Value*, 4> unscoped;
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
    if (original->getIntrinsicID() == Intrinsic::lifetime_start) unscoped.insert(released_address(cast<CallBase>(end)));
    end.eraseFromParent();
  }
  // AddressSanitizer takes a variable to be dead from the start if any of its ends remains, even on an exception's
  // path.
  for (Value* variable : unscoped)
    for (User* user : make_early_inc_range(variable->users()))
      if (cast<Instruction>(user)->isLifetimeStartOrEnd()) cast<Instruction>(user)->eraseFromParent();
}

}  // namespace ebb::compiler

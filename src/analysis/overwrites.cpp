#include "analysis/overwrites.hpp"
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/TargetParser/Triple.h>
#include "core/compatibility.hpp"
#include "core/cuda.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// With more writes than this to look at, storing the value is cheaper than the search.
constexpr std::size_t most_writes = 2000;

bool dies_with_call(const Object& object) { return object.is_internal() && !object.is_shared(); }

/// Nothing outside the derivative can tell what happens to it.
bool is_private(const Object& object) { return dies_with_call(object) && !object.is_volatile; }

}  // namespace

Anchors::Anchors(const Flow& flow, const Function& root) : root_(&root) {
  const auto callee_of = [&](const Instruction* instruction) -> const Function* {
    const auto* call = dyn_cast<CallBase>(instruction);
    return call && flow.library().role(*call) == Role::body ? call->getCalledFunction() : nullptr;
  };
  DenseMap<const Function*, SmallSetVector<const Function*, 4>> callees;
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (const Function* callee = callee_of(&instruction)) callees[instruction.getFunction()].insert(callee);
  });
  for (const Instruction* anchor : flow.body(*root_)) {
    SmallSetVector<const Function*, 8> reached;
    if (const Function* callee = callee_of(anchor)) reached.insert(callee);
    for (std::size_t next = 0; next < reached.size(); ++next) {
      calls_[reached[next]].push_back(anchor);
      insert_all(reached, callees[reached[next]]);
    }
  }
}

SmallVector<const Instruction*, 1> Anchors::of(const Instruction& instruction) const {
  if (instruction.getFunction() == root_) return {&instruction};
  return calls_.lookup(instruction.getFunction());
}

bool writes_unseen(const CallBase& call, const Flow& flow) {
  const Callee callee = flow.library().describe(call);
  return is_contained({Role::foreign, Role::opaque, Role::constant}, callee.role) && !callee.is_pure &&
         !flow.has_known_targets(call) && !call.onlyReadsMemory() &&
         !(flow.request().is_on_device() && call.onlyAccessesInaccessibleMemory());
}

Overwrites::Overwrites(const Flow& flow, ControlFlow& root, Contract contract)
    : flow_(flow),
      root_(root),
      contract_(contract),
      writes_(flow.memory().size() + 1),
      library_table_(Triple(flow.request().thunk->getParent()->getTargetTriple())),
      library_(library_table_),
      types_(type_based_aliasing()),
      by_type_(library_) {
  by_type_.addAAResult(types_);
  const Anchors anchors(flow, root.function());
  if (contract == Contract::memory_survives)
    flow.for_each_instruction([&](const Instruction& instruction) { record(instruction, anchors); });
}

bool Overwrites::outlives_sweeps(const Object& variable) const {
  const auto* site = cast<AllocaInst>(variable.site);
  if (site->getFunction() == &root_.function()) return site->isStaticAlloca();
  return flow_.in_regions().contains(&root_.function()) && !flow_.in_regions().contains(site->getFunction());
}

std::size_t Overwrites::bucket_of(ObjectId id) const {
  return flow_.memory()[id].is_shared() ? flow_.memory().size() : id;
}

void Overwrites::record(const Instruction& instruction, const Anchors& anchors) {
  const auto add_to = [&](std::optional<ObjectId> id, const Offsets& offsets, std::int64_t size) {
    for (const Instruction* anchor : anchors.of(instruction))
      writes_[id ? bucket_of(*id) : flow_.memory().size()].push_back({&instruction, anchor, offsets, size, id});
  };
  const auto add = [&](const Value& address, std::int64_t size) {
    for (const Target& target : flow_.targets(address))
      add_to(target.object, size == 0 ? Offsets::multiples_of(1) : target.offsets, std::max<std::int64_t>(size, 1));
  };
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) add(*store->getPointerOperand(), Access(*store).size);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) add(*instruction.getOperand(0), 0);
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call) return;
  const Role role = flow_.library().role(*call);
  if (role == Role::copy || role == Role::fill) add(*call->getArgOperand(0), length_of(*call));
  if ((role == Role::deallocate || call->isLifetimeStartOrEnd()) && !can_wait(*call)) add(*released_address(*call), 0);
  const MessageCall* message = flow_.library().describe(*call).message;
  if (message && message->received) add(*call->getArgOperand(message->received->address), 0);
  // An argument's view loses its entries only if it is given others.
  const bool may_free = flow_.library().describe(*call).may_free && flow_.memory().effects().reshaped != 0;
  if (writes_unseen(*call, flow_) || may_free || (message && message->starts))
    add_to(std::nullopt, Offsets::multiples_of(1), 1);
}

bool Overwrites::can_wait(const Instruction& end) const {
  const auto* call = dyn_cast<CallBase>(&end);
  if (!call || (call->getIntrinsicID() != Intrinsic::lifetime_end && flow_.library().role(*call) != Role::deallocate))
    return false;
  return end.getFunction() == flow_.request().thunk && isa<CallInst>(end) && root_.returns(end.getParent()) &&
         !root_.loops().getLoopFor(end.getParent()) &&
         all_of(flow_.targets(*released_address(*call)),
                [&](const Target& target) { return dies_with_call(flow_.memory()[target.object]); });
}

std::optional<SmallVector<const StoreInst*>> Overwrites::stores_to_undo(const LoadInst& load) const {
  const Targets& address = flow_.targets(*load.getPointerOperand());
  const Loop* loop = root_.loops().getLoopFor(load.getParent());
  if (!loop || !load.isSimple() || address.size() != 1 || has_barrier(*loop)) return std::nullopt;
  const Object& object = flow_.memory()[address.begin()->object];
  if (!is_private(object) || (object.home == Home::stack && !outlives_sweeps(object))) return std::nullopt;
  SmallVector<const StoreInst*> stores;
  for (const Write& write : writes_[address.begin()->object]) {
    if (!can_follow(*write.anchor, load, nullptr)) continue;
    // The reverse sweep may load the value anywhere in the load's own loop.
    const auto* store = dyn_cast<StoreInst>(write.anchor);
    if (!store || !store->isSimple() || !store->getValueOperand()->getType()->isFloatingPointTy() ||
        loop->contains(store) || flow_.targets(*store->getPointerOperand()).size() != 1)
      return std::nullopt;
    stores.push_back(store);
  }
  return stores;
}

bool Overwrites::has_barrier(const Loop& loop) const {
  const auto is_meeting = [&](const Instruction& instruction) {
    return isa<CallBase>(instruction) && flow_.library().describe(cast<CallBase>(instruction)).sync != Sync::none;
  };
  return flow_.request().is_kernel() &&
         any_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, is_meeting); });
}

bool Overwrites::can_follow(const Instruction& anchor, const LoadInst& load, const Loop* scope) const {
  // Another thread may go on to any write once this one has returned.
  if (load.getFunction() != anchor.getFunction() || load.getFunction()->hasFnAttribute(stragglers_attribute))
    return true;
  if (!root_.returns(anchor.getParent()) || (scope && !scope->contains(&anchor))) return false;
  const Loop* outermost = nullptr;
  for (const Loop* loop = root_.loops().getLoopFor(load.getParent()); loop != scope; loop = loop->getParentLoop())
    outermost = loop;
  return (outermost && outermost->contains(&anchor)) || root_.precedes(load, anchor);
}

bool Overwrites::is_written_after(const Instruction& reader, const Value& address, const Loop& loop) {
  const auto is_late = [&](const Write& write) {
    const auto* call = dyn_cast<CallBase>(write.instruction);
    if (!root_.follows(*write.anchor, loop) || write.instruction->isLifetimeStartOrEnd() ||
        (call && flow_.library().role(*call) == Role::deallocate))
      return false;
    return !isa<LoadInst>(reader) || !isa<StoreInst>(write.instruction) ||
           !by_type_.isNoAlias(MemoryLocation::get(&reader), MemoryLocation::get(write.instruction));
  };
  return any_of(flow_.targets(address), [&](const Target& target) {
    const Object& object = flow_.memory()[target.object];
    return object.home != Home::constant && (object.is_volatile || any_of(writes_[bucket_of(target.object)], is_late));
  });
}

bool Overwrites::survives(const LoadInst& load, const Loop* scope) {
  const Targets& address = flow_.targets(*load.getPointerOperand());
  const std::int64_t size = Access(load).size;
  if (contract_ == Contract::memory_survives &&
      (flow_.is_in_parameter(*load.getPointerOperand()) ||
       getUnderlyingObject(load.getPointerOperand())->getType()->getPointerAddressSpace() == constant_space))
    return true;
  return load.isSimple() && !address.empty() && all_of(address, [&](const Target& target) {
           const Object& object = flow_.memory()[target.object];
           if (object.home == Home::constant) return true;
           const bool dies = object.home == Home::stack && !outlives_sweeps(object);
           const auto& writes = writes_[bucket_of(target.object)];
           if (contract_ == Contract::nothing_survives || dies || object.is_volatile || writes.size() > most_writes)
             return false;
           return none_of(writes, [&](const Write& write) {
             if (!can_follow(*write.anchor, load, scope)) return false;
             if (!object.is_shared()) return may_overlap(target.offsets, size, write.offsets, write.size);
             if (write.object && flow_.are_apart(*write.object, target.object)) return false;
             const auto* store = dyn_cast<StoreInst>(write.instruction);
             return !store || !by_type_.isNoAlias(MemoryLocation::get(&load), MemoryLocation::get(store));
           });
         });
}

}  // namespace ebb::compiler

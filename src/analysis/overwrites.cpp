#include "analysis/overwrites.hpp"

#include <llvm/Analysis/ValueTracking.h>

#include <cassert>

#include "analysis/outside_accesses.hpp"
#include "ir/compatibility.hpp"
#include "ir/devices.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// With more writes than this to look at, storing the value is cheaper than the search.
constexpr std::size_t most_writes = 2000;
constexpr std::size_t most_undone = 200;

bool dies_with_call(const Object& object) { return object.is_internal() && !object.is_shared(); }

/// Whether nothing outside the derivative can tell what happens to the object.
bool is_private(const Object& object) { return dies_with_call(object) && !object.is_volatile; }

/// Whether a loop has no other effect than to free memory, as that of a container's destructor.
bool only_frees(const Loop& loop, const Library& library) {
  return all_of(loop.blocks(), [&](const BasicBlock* block) {
    return all_of(*block, [&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      return call ? library.role(*call) == Role::deallocate
                  : !instruction.mayHaveSideEffects() && !instruction.getType()->isFloatingPointTy();
    });
  });
}

}  // namespace

bool is_undone_first(const StoreInst& store, const Loop& loop, ControlFlow& flow) {
  // The `undo` of a conditional store stays in place, and no other may pass it, since both may be of one address.
  const auto stores_always = [&](const BasicBlock* block) {
    return flow.dominators().dominates(block, loop.getLoopLatch()) ||
           none_of(*block, [](const Instruction& any) { return isa<StoreInst>(any); });
  };
  return loop.isInnermost() && flow.exits_only_at_latch(loop) && !is_device_code(*store.getModule()) &&
         all_of(loop.blocks(), stores_always);
}

RootSites::RootSites(const Flow& flow, const Function& root) : root_(&root) {
  const auto callee_of = [&](const Instruction* instruction) -> const Function* {
    const auto* call = dyn_cast<CallBase>(instruction);
    return call && flow.library().role(*call) == Role::body ? call->getCalledFunction() : nullptr;
  };
  DenseMap<const Function*, SmallSetVector<const Function*, 4>> callees;
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (const Function* callee = callee_of(&instruction)) callees[instruction.getFunction()].insert(callee);
  });
  for (const Instruction* root_site : flow.body(*root_)) {
    SmallSetVector<const Function*, 8> reached;
    if (const Function* callee = callee_of(root_site)) reached.insert(callee);
    for (std::size_t next = 0; next < reached.size(); ++next) {
      calls_[reached[next]].push_back(root_site);
      insert_all(reached, callees[reached[next]]);
    }
  }
}

SmallVector<const Instruction*, 1> RootSites::of(const Instruction& instruction) const {
  if (instruction.getFunction() == root_) return {&instruction};
  return calls_.lookup(instruction.getFunction());
}

Overwrites::Overwrites(const Flow& flow, ControlFlow& root, Contract contract)
    : flow_(flow),
      root_(root),
      root_sites_(flow, root.function()),
      contract_(contract),
      writes_(flow.memory().size() + 1),
      aliasing_(flow) {
  if (contract == Contract::memory_survives)
    flow.for_each_instruction([&](const Instruction& instruction) { record(instruction); });
}

bool Overwrites::outlives_sweeps(const Object& variable) const {
  assert(variable.home == Home::stack && "only a variable dies with its function");
  const auto* site = cast<AllocaInst>(variable.site);
  if (site->getFunction() == &root_.function()) return site->isStaticAlloca();
  return flow_.in_regions().contains(&root_.function()) && !flow_.in_regions().contains(site->getFunction());
}

void Overwrites::record(const Instruction& instruction) {
  if (can_wait(instruction)) return;
  auto spans = aliasing_.writes(instruction);
  if (const auto* call = dyn_cast<CallBase>(&instruction);
      call && (flow_.library().describe(*call).orders_ranks || call->hasFnAttr(admits_ranks_attribute)))
    spans.push_back({call, Span::Where::external});
  for (const Span& span : spans)
    for (const Instruction* root_site : root_sites_.of(instruction))
      writes_[alias_class(span, flow_.memory())].push_back({span, root_site});
}

bool Overwrites::can_wait(const Instruction& end) const {
  const auto* call = dyn_cast<CallBase>(&end);
  const bool is_marker = end.isLifetimeStartOrEnd();
  if (!call || (!is_marker && flow_.library().role(*call) != Role::deallocate)) return false;
  if (end.getFunction() != flow_.request().thunk || !isa<CallInst>(end) || !root_.returns(end.getParent()))
    return false;
  const Loop* loop = root_.loops().getLoopFor(end.getParent());
  const auto* variable = is_marker ? dyn_cast<AllocaInst>(released_address(*call)) : nullptr;
  return ((variable && variable->isStaticAlloca() && flow_.request().is_final_on_host()) ||
          (call->getIntrinsicID() != Intrinsic::lifetime_start &&
           (!loop || only_frees(*loop->getOutermostLoop(), flow_.library())))) &&
         all_of(flow_.targets(*released_address(*call)),
                [&](const Target& target) { return dies_with_call(flow_.memory()[target.object]); });
}

std::optional<SmallVector<const StoreInst*>> Overwrites::stores_to_undo(const LoadInst& load) const {
  const Loop* loop = root_.loops().getLoopFor(load.getParent());
  if (!loop || !load.isSimple() || has_barrier(*loop)) return std::nullopt;
  // An `undo` may write any object that its store may, so all of those must be restored.
  SmallSetVector<ObjectId, 4> objects;
  const auto add_objects = [&](const Instruction& access) {
    const Targets& targets = flow_.targets(*getLoadStorePointerOperand(&access));
    for (const Target& target : targets) objects.insert(target.object);
    return !targets.empty();
  };
  if (!add_objects(load)) return std::nullopt;
  SmallSetVector<const StoreInst*, 8> stores;
  for (std::size_t next = 0; next < objects.size(); ++next) {
    const Object& object = flow_.memory()[objects[next]];
    if (!is_private(object) || (object.home == Home::stack && !outlives_sweeps(object)) ||
        writes_[objects[next]].size() > most_undone)
      return std::nullopt;
    for (const Write& write : writes_[objects[next]]) {
      if (!can_follow(*write.root_site, load, nullptr)) continue;
      const auto* store = dyn_cast<StoreInst>(write.root_site);
      if (!store || !store->isSimple() || !store->getValueOperand()->getType()->isFloatingPointTy())
        return std::nullopt;
      // The reverse sweep may load the value anywhere in the load's own loop.
      if (loop->contains(store) && !(is_undone_first(*store, *loop, root_) && root_.precedes(load, *store)))
        return std::nullopt;
      if (stores.insert(store)) add_objects(*store);
    }
  }
  return SmallVector<const StoreInst*>(stores.getArrayRef());
}

bool Overwrites::has_barrier(const Loop& loop) const {
  const auto synchronises = [&](const Instruction& instruction) {
    return isa<CallBase>(instruction) && flow_.library().describe(cast<CallBase>(instruction)).sync != Sync::none;
  };
  return flow_.request().is_kernel() &&
         any_of(loop.blocks(), [&](const BasicBlock* block) { return any_of(*block, synchronises); });
}

bool Overwrites::can_follow(const Instruction& root_site, const Instruction& load, const Loop* scope) const {
  // Another thread may go on to any write once this one has returned.
  if (root_site.getFunction()->hasFnAttribute(early_exit_attribute)) return true;
  if (load.getFunction() != root_site.getFunction()) {
    const auto calls = root_sites_.of(load);
    return calls.empty() || any_of(calls, [&](const Instruction* call) {
             return call == &root_site || !root_.returns(call->getParent()) || can_follow(root_site, *call, nullptr);
           });
  }
  if (!root_.returns(root_site.getParent()) || (scope && !scope->contains(&root_site))) return false;
  assert((!scope || scope->contains(&load)) && "the scope is a loop around the load");
  const Loop* outermost = nullptr;
  for (const Loop* loop = root_.loops().getLoopFor(load.getParent()); loop != scope; loop = loop->getParentLoop())
    outermost = loop;
  return (outermost && outermost->contains(&root_site)) || root_.precedes(load, root_site);
}

bool Overwrites::is_written_after(const Instruction& reader, const Value& address, const Loop& loop) {
  const std::int64_t size = isa<LoadInst>(reader) ? Access(reader).size : 0;
  return any_of(aliasing_.spans(reader, address, size), [&](const Span& read) {
    const auto is_late = [&](const Write& write) {
      const auto* call = dyn_cast<CallBase>(write.instruction);
      return root_.follows(*write.root_site, loop) && !write.instruction->isLifetimeStartOrEnd() &&
             !(call && flow_.library().role(*call) == Role::deallocate) && aliasing_.may_change(write, read);
    };
    const Object& object = flow_.memory()[read.object];
    return object.home != Home::constant &&
           (object.is_volatile || any_of(writes_[alias_class(read, flow_.memory())], is_late));
  });
}

bool Overwrites::survives(const LoadInst& load, const Loop* scope) {
  if (contract_ == Contract::memory_survives &&
      (flow_.is_in_parameter(*load.getPointerOperand()) ||
       getUnderlyingObject(load.getPointerOperand())->getType()->getPointerAddressSpace() == constant_space))
    return true;
  return load.isSimple() && survives(load, *load.getPointerOperand(), Access(load).size, scope);
}

bool Overwrites::survives(const Instruction& load, const Value& address, std::int64_t size, const Loop* scope) {
  const auto reads = aliasing_.spans(load, address, size);
  return !reads.empty() && all_of(reads, [&](const Span& read) {
    const Object& object = flow_.memory()[read.object];
    if (object.home == Home::constant) return true;
    const bool dies = object.home == Home::stack && !outlives_sweeps(object);
    const auto& writes = writes_[alias_class(read, flow_.memory())];
    if (contract_ == Contract::nothing_survives || dies || object.is_volatile || writes.size() > most_writes)
      return false;
    return none_of(writes, [&](const Write& write) {
      return can_follow(*write.root_site, load, scope) && aliasing_.may_change(write, read);
    });
  });
}

}  // namespace ebb::compiler

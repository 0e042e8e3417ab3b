#include "analysis/replay_memory.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include "analysis/aliasing.hpp"
#include "analysis/separate_calls.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

ReplayMemory::ReplayMemory(const Steps& steps, const Activity& activity)
    : steps_(steps), activity_(activity), flow_(activity.flow()), memory_(flow_.memory()), mirrored_(memory_.size()) {
  calls_exports_ = any_of(steps.inside, [&](const Instruction* any) { return is_export_call(*any); });
  const auto writes_unseen = [&](const Instruction* any) { return is_opaque_writer(*any); };
  skips_writer_ = any_of(steps.inside, writes_unseen);
  has_opaque_writer_ = skips_writer_ || any_of(steps.after, writes_unseen);
  flow_.for_each_instruction([&](const Instruction& call) {
    has_scratch_ |= isa<CallBase>(call) && flow_.library().describe(cast<CallBase>(call)).gives_scratch();
  });
  while (find_mirrored()) {
  }
}

// The undo log saves what an exported derivative writes in a step, and all that any step reads.
bool ReplayMemory::is_opaque_writer(const Instruction& instruction) const {
  return isa<CallBase>(instruction) && writes_everything(cast<CallBase>(instruction), flow_) &&
         !(has_hidden_steps() && is_export_call(instruction));
}

bool ReplayMemory::is_export_call(const Instruction& instruction) const {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return flow_.active_separate_calls().contains(call) && !rule_of(*call, flow_);
}

bool ReplayMemory::has_hidden_steps() const { return calls_exports_ || flow_.request().exported; }

bool ReplayMemory::is_scratch(ObjectId id) const {
  const Object& object = memory_[id];
  return has_scratch_ && object.home == Home::external && object.reached_from == environment && object.layout->is_open;
}

bool ReplayMemory::is_outside(ObjectId id) const {
  const Object& object = memory_[id];
  return object.home != Home::constant &&
         (object.is_volatile || is_scratch(id) || object.home == Home::library_owned ||
          object.home == Home::exception || (object.is_shared() && has_opaque_writer_));
}

bool ReplayMemory::is_lent(ObjectId id) const {
  const Object& object = memory_[id];
  return object.is_volatile && (object.is_internal() || object.home == Home::external) && !is_scratch(id) &&
         !(object.is_shared() && has_opaque_writer_);
}

bool ReplayMemory::is_repeated(const Target& target) const {
  return !is_outside(target.object) || mirrored_[target.object];
}

bool ReplayMemory::is_repeated(const Value& pointer) const {
  return all_of(flow_.targets(pointer), [&](const Target& target) { return is_repeated(target); });
}

bool ReplayMemory::is_skipped(const Value& pointer) const {
  return none_of(flow_.targets(pointer), [&](const Target& target) { return is_repeated(target); });
}

bool ReplayMemory::may_move(const Targets& targets) const {
  return any_of(targets, [&](const Target& target) {
    const Object& object = memory_[target.object];
    // Hidden steps may have allocated anything but what a library's own variable leads to.
    const auto* global = dyn_cast_or_null<GlobalVariable>(object.site);
    if (has_hidden_steps() && object.home == Home::external) return !global || !global->isDeclaration();
    return object.is_internal() && steps_.inside.contains(cast<Instruction>(object.site)) &&
           (is_repeated(target) || activity_.is_shadowed(target.object));
  });
}

bool ReplayMemory::may_move(const Instruction& instruction) const {
  return any_of(flow_.contents(instruction), [&](const Field& field) { return may_move(field.targets); });
}

SmallVector<ObjectId> ReplayMemory::nodes_of(const CallBase& call) const {
  const Callee callee = flow_.library().describe(call);
  if (callee.role != Role::relink || callee.writes_links) return {};
  return filter_to_vector(memory_.reachable(flow_.targets(*call.getArgOperand(0))),
                          [&](ObjectId id) { return memory_[id].is_relinked; });
}

bool ReplayMemory::find_mirrored() {
  const unsigned before = mirrored_.count();
  for (const Instruction* instruction : steps_.inside) {
    const auto* call = dyn_cast<CallBase>(instruction);
    if (flow_.active_separate_calls().contains(call))
      for (const std::size_t parameter : seq(call->arg_size() - 1))
        for (const ObjectId id : given_to(*call, parameter))
          if (is_lent(id)) mirrored_.set(id);
    for (const ObjectId id : call ? nodes_of(*call) : SmallVector<ObjectId>())
      if (is_lent(id)) mirrored_.set(id);
    const bool writes = call && is_contained({Role::copy, Role::fill, Role::deallocate}, flow_.library().role(*call));
    const Value* address = writes ? call->getArgOperand(0) : getLoadStorePointerOperand(instruction);
    if (address && (isa<LoadInst>(instruction) ? may_move(*instruction) : !is_skipped(*address)))
      for (const Target& target : flow_.targets(*address))
        if (is_lent(target.object)) mirrored_.set(target.object);
  }
  return mirrored_.count() != before;
}

bool ReplayMemory::leads_outside(const Value& pointer) const {
  return any_of(flow_.targets(pointer), [&](const Target& target) { return is_outside(target.object); });
}

bool ReplayMemory::may_go_stale(const Value& pointer) const {
  return skips_writer_ && any_of(flow_.targets(pointer), [&](const Target& target) {
           const Origins origins = memory_[target.object].reached_from;
           return origins != 0 && ((origins & environment) != 0 || (origins & memory_.effects().named) == 0);
         });
}

bool ReplayMemory::is_shadowed(const Value& pointer) const {
  return any_of(flow_.targets(pointer), [&](const Target& target) { return activity_.is_shadowed(target.object); });
}

bool ReplayMemory::holds_only_numbers(const Value& address) const {
  return all_of(flow_.targets(address), [&](const Target& target) {
    const Object& object = memory_[target.object];
    return !is_outside(target.object) ||
           (!object.holds_integers && !object.cells.empty() && all_of(object.cells, [&](const Cell& cell) {
             return is_number(cell.kind) && memory_.is_live(object, cell);
           }));
  });
}

bool ReplayMemory::points_to_moving(const Value& address, std::int64_t bytes) const {
  return any_of(flow_.targets(address), [&](const Target& target) {
    return any_of(memory_.cells_from(target),
                  [&](const Cell& cell) { return may_move(cell.targets) && cell.offsets.meets(0, bytes); });
  });
}

SmallSetVector<ObjectId, 8> ReplayMemory::given_to(const CallBase& call, std::size_t parameter) const {
  return memory_.reachable(flow_.targets(*call.getArgOperand(parameter + 1)));
}

}  // namespace ebb::compiler

#include "analysis/activity.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include <numeric>
#include <set>

#include "analysis/unseen_calls.hpp"
#include "core/compatibility.hpp"
#include "parallel/sharing.hpp"
#include "parallel/sync.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// A copy of known length is listed entry by entry up to this size, and as a repeating pattern above it.
constexpr std::int64_t longest_listed_copy = 256;

template <class Range>
bool overlap(const Range& sorted) {
  return std::adjacent_find(sorted.begin(), sorted.end(), [](const Slot& a, const Slot& b) {
           return b.offset < a.offset + size_of(a.kind);
         }) != sorted.end();
}

}  // namespace

Activity::Activity(const Flow& flow)
    : flow_(flow),
      shadowed_(flow.memory().size()),
      by_address_(flow.memory().size()),
      paired_(flow.memory().effects().reshaped) {
  const Memory& memory = flow.memory();
  for (ObjectId id = 0; id < memory.size(); ++id) {
    by_address_[id] = (memory[id].is_internal() && (memory[id].is_shared() || memory[id].is_relinked)) ||
                      memory[id].home == Home::exception || memory[id].home == Home::table;
    shadowed_[id] = memory[id].is_exposed;
    if (memory[id].home == Home::external &&
        (memory[id].layout->has_nodes || (memory[id].is_relinked && memory[id].layout->is_open)))
      paired_ |= memory[id].groups;
  }
  do {
    while (spread_shadows()) {
    }
  } while (resolve_overlaps());
  paired_ &= argument_groups;
  find_active_functions();
}

bool Activity::may_have_shadow(ObjectId id) const {
  const Object& object = flow_.memory()[id];
  // Code that was differentiated apart reads the shadow of every pointer, so even a null one must be stored.
  if (object.is_internal() && object.is_exposed) return true;
  if (flow_.memory().effects().is_open && object.is_shared())
    return object.is_internal() || object.layout->reaches_numbers;
  const bool is_direct =
      object.home == Home::external && (object.groups & flow_.memory().effects().named & ~paired_) != 0;
  return is_direct ? shadowed_[id] : owns_shadow(id);
}

bool Activity::has_slot(const Payload& payload) const {
  return is_number(payload.kind) ||
         any_of(payload.targets, [&](const Target& target) { return may_have_shadow(target.object); });
}

Slots Activity::slots(const Contents& contents) const {
  Slots found;
  for (const Lane& lane : contents)
    if (has_slot(lane)) found.push_back({lane.offset, lane.kind});
  return found;
}

Reach Activity::reach(const Targets& targets) const {
  const Effects& effects = flow_.memory().effects();
  Reach reach;
  reach.may_be_null = targets.empty();
  for (const Target& target : targets) {
    const Object& object = flow_.memory()[target.object];
    reach.may_be_null |= !object.is_internal() || by_address_[target.object];
    reach.looks_up |= by_address_[target.object];
    if (object.home != Home::external) continue;
    reach.may_be_users |= may_have_shadow(target.object);
    if (flow_.request().is_on_device()) {
      reach.looks_up |= (effects.dirty & object.groups) != 0 && !flow_.is_kernel_array(target.object);
      continue;
    }
    reach.looks_up |= effects.is_open || (effects.dirty & (object.groups | environment)) != 0 ||
                      (object.groups & paired_ & effects.named) != 0 || object.received_pointer;
  }
  return reach;
}

/// The cells with slots that lie at an address, by their distance from it.
SmallVector<std::pair<Offsets, Kind>> Activity::cells_at(const Targets& address) const {
  SmallVector<std::pair<Offsets, Kind>> found;
  for (const Target& target : address) {
    const Object& object = flow_.memory()[target.object];
    for (const Cell& cell : object.cells)
      if (flow_.memory().is_live(object, cell) && has_slot(cell))
        found.emplace_back(cell.offsets - target.offsets, cell.kind);
  }
  return found;
}

std::uint8_t Activity::planes(const Value& pointer) const {
  std::uint8_t found = 0;
  for (const Kind kind : make_second_range(cells_at(flow_.targets(pointer))))
    if (is_number(kind)) found |= 1U << static_cast<unsigned>(kind);
  return found;
}

Slots Activity::stored_slots(const StoreInst& store) const {
  Slots found = slots(*store.getValueOperand());
  for (const Target& target : flow_.targets(*store.getPointerOperand())) {
    const Object& object = flow_.memory()[target.object];
    const Access access = Memory::seen_in(object, Access(store));
    if (access.element && is_number(*access.element) && flow_.memory().is_open_to_derivatives(object))
      for (std::int64_t offset = 0; offset < access.size; offset += stride_of(*access.element))
        found.push_back({offset, *access.element});
    if (access.is_integer) continue;
    for (const auto& cell : cells_at(Targets(target.object, target.offsets))) {
      const Kind kind = cell.second;
      if (access.admits(kind) && (!Memory::trusts(object, access) || kind == access.element))
        cell.first.for_each_within(0, access.size - size_of(kind) + 1,
                                   [&](std::int64_t offset) { found.push_back({offset, kind}); });
    }
  }
  sort(found);
  found.erase(unique(found), found.end());
  return found;
}

CopyPlan Activity::plan(const CallBase& call) const {
  const Role role = flow_.library().role(call);
  const Targets& address = flow_.targets(*(role == Role::allocate ? &call : call.getArgOperand(0)));
  auto target_cells = cells_at(address);
  if (role == Role::allocate) {
    // Looked-up memory may have had another life, and may be handed to a paired argument.
    const ObjectId id = address.begin()->object;
    const bool is_handed_out = (flow_.memory()[id].groups & ~environment) != 0;
    // Memory that starts with values has adjoints to consume, like any that is stored to.
    const Callee allocator = flow_.library().describe(call);
    if (!is_handed_out && !allocator.zeroes && !allocator.is_freed_unseen) return {};
    for (ObjectId other = 0; is_handed_out && other < flow_.memory().size(); ++other)
      for (const Cell& cell : flow_.memory()[other].cells)
        if (is_number(cell.kind) && (flow_.memory()[other].groups & flow_.memory()[id].groups) != 0)
          target_cells.emplace_back(Offsets::multiples_of(stride_of(cell.kind)), cell.kind);
  }
  const auto source_cells =
      role == Role::copy ? cells_at(flow_.targets(*call.getArgOperand(1))) : decltype(target_cells)();

  const std::int64_t length = role == Role::allocate ? Offsets::endless : length_of(call);
  CopyPlan plan;
  if (length > longest_listed_copy)
    for (const auto& [offsets, kind] :
         concat<const std::pair<Offsets, Kind>>(std::as_const(target_cells), source_cells)) {
      const std::int64_t period = offsets.is_endless() ? offsets.step() : offsets.period();
      if (period != 0) plan.period = plan.period == 0 ? period : std::lcm(plan.period, period);
      if (offsets.period() == 0)
        plan.repeats_from = std::max(plan.repeats_from, offsets.is_endless() ? offsets.first() : offsets.last() + 1);
    }
  plan.repeats_from = plan.period == 0 ? length : static_cast<std::int64_t>(alignTo(plan.repeats_from, plan.period));
  const auto list = [&](ArrayRef<std::pair<Offsets, Kind>> cells) {
    std::set<Slot> listed;
    for (const auto& cell : cells)
      cell.first.for_each_within(0, std::min(plan.repeats_from + plan.period, length - size_of(cell.second) + 1),
                                 [&](std::int64_t offset) { listed.insert({offset, cell.second}); });
    return listed;
  };
  const std::set<Slot> moved = list(source_cells);
  for (const Slot& slot : list(target_cells)) plan.entries.push_back({slot, moved.count(slot) > 0});
  return plan;
}

SmallVector<Activity::Traffic, 2> Activity::traffic(const Instruction& instruction) const {
  SmallVector<Traffic, 2> found;
  const auto add = [&](const Value* address, bool writes, const auto& slots) {
    const auto numbers = filter_to_vector(slots, [](const Slot& slot) { return is_number(slot.kind); });
    if (!slots.empty()) found.push_back({address, writes, !numbers.empty(), overlap(slots), overlap(numbers)});
  };
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) add(load->getPointerOperand(), false, slots(*load));
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    add(store->getPointerOperand(), true, stored_slots(*store));
  if (is_atomic_sum(instruction)) add(instruction.getOperand(0), true, slots(*instruction.getOperand(1)));
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (flow_.messages().contains(call)) {
    const MessageCall& row = *flow_.library().describe(*call).message;
    const auto add_buffer = [&](const std::optional<MessageCall::Buffer>& buffer, bool writes) {
      const Value* address = buffer ? call->getArgOperand(buffer->address) : nullptr;
      if (address && planes(*address) != 0) found.push_back({address, writes, true, false, false});
    };
    add_buffer(row.sent, false);
    add_buffer(row.received, false);  // for MPI_IN_PLACE
    add_buffer(row.received, true);
  }
  const Role role = call ? flow_.library().role(*call) : Role::inert;
  if (!is_contained({Role::copy, Role::fill, Role::allocate}, role)) return found;
  auto entries = plan(*call).entries;
  add(role == Role::allocate ? call : call->getArgOperand(0), true, entries);
  erase_if(entries, [](const CopyPlan::Entry& entry) { return !entry.moved; });
  if (role == Role::copy) add(call->getArgOperand(1), false, entries);
  return found;
}

/// Whatever an access with slots may touch needs a shadow, even if nothing active is ever there.
bool Activity::spread_shadows() {
  const unsigned before = shadowed_.count();
  flow_.for_each_instruction([&](const Instruction& instruction) {
    for (const Traffic& access : traffic(instruction))
      for (const Target& target : flow_.targets(*access.address)) shadowed_.set(target.object);
  });
  return shadowed_.count() != before;
}

bool Activity::has_overlapping_cells(const Object& object) const {
  const auto cells =
      to_vector(make_pointer_range(make_filter_range(object.cells, [&](const Cell& cell) { return has_slot(cell); })));
  for (const auto [index, a] : enumerate(cells))
    for (const Cell* b : drop_begin(cells, index)) {
      const Offsets distance = b->offsets - a->offsets;
      if (distance.meets(1 - size_of(b->kind), 0) || distance.meets(a->kind == b->kind ? 1 : 0, size_of(a->kind)))
        return true;
    }
  return false;
}

/// A shadow of the same shape cannot hold two things in the same bytes. The arena's table can.
bool Activity::resolve_overlaps() {
  const auto before = std::pair(by_address_.count(), paired_);
  BitVector ambiguous(by_address_.size());
  Groups unpairable = 0;
  for (const ObjectId id : shadowed_.set_bits())
    ambiguous[id] = owns_shadow(id) && has_overlapping_cells(flow_.memory()[id]);
  flow_.for_each_instruction([&](const Instruction& instruction) {
    for (const Traffic& access : traffic(instruction))
      for (const Target& target : access.is_ambiguous ? flow_.targets(*access.address) : Targets()) {
        const Object& object = flow_.memory()[target.object];
        if (object.is_internal()) ambiguous.set(target.object);
        if (object.is_internal() || (object.groups & argument_groups) == 0 || !may_have_shadow(target.object)) continue;
        // Reading an adjoint as a pointer too does no harm, since only one of the two is ever used.
        if (!access.writes && !access.has_ambiguous_numbers && !object.layout->has_union) continue;
        // An export's caller looks such memory up by address, or is refused when it calls.
        if (object.layout->is_open && !flow_.request().exported) untyped_.insert(&instruction);
        unpairable |= object.groups;
      }
  });
  by_address_ |= ambiguous;
  paired_ |= unpairable;
  return std::pair(by_address_.count(), paired_) != before;
}

bool Activity::may_read_foreign_globals(const CallBase& call) const {
  if (!flow_.memory().effects().is_open || !call.getCalledFunction() || call.getIntrinsicID() ||
      call.hasFnAttr(system_attribute) || call.doesNotAccessMemory() || flow_.library().role(call) != Role::opaque)
    return false;
  return may_return_number(call) ||
         any_of(call.args(), [&](const Use& argument) { return may_write(call, argument, flow_); });
}

void Activity::find_active_functions() {
  const auto add_with_callers = [&](DenseSet<const Function*>& set, const Function* first) {
    for (SmallVector<const Function*> pending{first}; !pending.empty();)
      if (const Function* function = pending.pop_back_val(); set.insert(function).second)
        for (const CallBase* call : flow_.callers(*function)) pending.push_back(call->getFunction());
  };
  for (const Function* function : flow_.functions())
    if (function == flow_.request().thunk || !slots(flow_.result(*function)).empty())
      add_with_callers(active_functions_, function);
  for (const CallBase* call : concat<const CallBase* const>(flow_.active_foreign_calls(), flow_.messages())) {
    add_with_callers(active_functions_, call->getFunction());
    add_with_callers(moving_functions_, call->getFunction());
  }
  flow_.for_each_instruction([&](const Instruction& instruction) {
    // An indirect call gets a guard, which needs a version of the function to stand in.
    if (const auto* call = dyn_cast<CallBase>(&instruction); call && flow_.has_known_targets(*call))
      add_with_callers(active_functions_, call->getFunction());
    if (const auto* call = dyn_cast<CallBase>(&instruction);
        (call && (may_read_foreign_globals(*call) || flow_.library().describe(*call).is_freed_unseen)) ||
        sync_of(instruction, flow_) != Sync::none)
      add_with_callers(active_functions_, instruction.getFunction());
    for (const Traffic& access : traffic(instruction)) {
      add_with_callers(active_functions_, instruction.getFunction());
      if (access.has_numbers) add_with_callers(moving_functions_, instruction.getFunction());
    }
  });
}

}  // namespace ebb::compiler

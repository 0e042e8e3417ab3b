#include "analysis/activity.hpp"

#include <llvm/ADT/SmallVectorExtras.h>

#include <numeric>
#include <set>

#include "analysis/outside_accesses.hpp"
#include "analysis/sync.hpp"
#include "ir/compatibility.hpp"
#include "ir/member_pointers.hpp"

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

using Cells = ArrayRef<std::pair<Offsets, Kind>>;

CopyPlan plan_copy(Cells target_cells, Cells source_cells, std::int64_t length) {
  CopyPlan plan;
  if (length > longest_listed_copy)
    for (const auto& [offsets, kind] : concat<const std::pair<Offsets, Kind>>(target_cells, source_cells)) {
      // An array that reaches the end of the copy needs no end of its own.
      const bool is_endless = offsets.is_endless() || (offsets.step() != 0 && offsets.period() == 0 &&
                                                       offsets.last() + offsets.step() + size_of(kind) > length);
      const std::int64_t period = is_endless ? offsets.step() : offsets.period();
      if (period != 0) plan.period = plan.period == 0 ? period : std::lcm(plan.period, period);
      if (offsets.period() == 0)
        plan.repeats_from = std::max(plan.repeats_from, is_endless ? offsets.first() : offsets.last() + 1);
    }
  plan.repeats_from = plan.period == 0 ? length : static_cast<std::int64_t>(alignTo(plan.repeats_from, plan.period));
  const auto is_too_long = [&](const std::pair<Offsets, Kind>& cell) {
    const auto part = cell.first.within(0, std::min(plan.repeats_from + plan.period, length));
    return part && part->step() != 0 && (part->last() - part->first()) / part->step() > CopyPlan::most_entries;
  };
  plan.is_too_long = any_of(target_cells, is_too_long) || (!target_cells.empty() && any_of(source_cells, is_too_long));
  if (plan.is_too_long || target_cells.empty()) return plan;
  const auto list = [&](Cells cells) {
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

}  // namespace

bool CopyPlan::is_ambiguous() const { return overlap(entries); }

Activity::Activity(const Flow& flow)
    : flow_(flow),
      usefulness_(flow),
      escapes_(flow),
      witnesses_(flow, escapes_),
      shadowed_(flow.memory().size()),
      by_address_(flow.memory().size()),
      paired_(flow.memory().effects().reshaped | flow.memory().effects().packed) {
  const Memory& memory = flow.memory();
  for (ObjectId id = 0; id < memory.size(); ++id) {
    by_address_[id] = (memory[id].is_internal() && (memory[id].is_shared() || memory[id].is_relinked)) ||
                      memory[id].home == Home::exception || memory[id].home == Home::table;
    shadowed_[id] = memory[id].is_exposed;
    if (memory[id].home == Home::external &&
        (memory[id].layout->has_nodes || (memory[id].is_relinked && memory[id].layout->is_open)))
      paired_ |= memory[id].reached_from;
  }
  do {
    while (spread_shadows()) {
    }
  } while (resolve_overlaps());
  paired_ &= argument_origins;
  find_active_functions();
}

bool Activity::may_have_shadow(ObjectId id) const {
  const Object& object = flow_.memory()[id];
  // Separately differentiated code reads the shadow of every pointer, so even a null one must be stored.
  if (object.is_internal() && object.is_exposed) return true;
  if (flow_.memory().effects().is_open && object.is_shared())
    return object.is_internal() || object.layout->reaches_numbers;
  const bool is_direct =
      object.home == Home::external && (object.reached_from & flow_.memory().effects().named & ~paired_) != 0;
  return is_direct ? shadowed_[id] : owns_shadow(id);
}

bool Activity::has_slot(const Payload& payload) const {
  return is_number(payload.kind) ||
         any_of(payload.targets, [&](const Target& target) { return may_have_shadow(target.object); });
}

Slots Activity::slots(const Contents& contents) const {
  Slots found;
  for (const Field& field : contents)
    if (has_slot(field)) found.push_back({field.offset, field.kind});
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
      reach.looks_up |= (effects.dirty & object.reached_from) != 0 && !flow_.is_kernel_array(target.object);
      continue;
    }
    reach.looks_up |= effects.is_open || (effects.dirty & (object.reached_from | environment)) != 0 ||
                      (object.reached_from & paired_ & effects.named) != 0 || object.received_pointer;
  }
  return reach;
}

/// Returns the cells that have slots in the objects at an address, with offsets relative to that address.
SmallVector<std::pair<Offsets, Kind>> Activity::cells_at(const Targets& address) const {
  SmallVector<std::pair<Offsets, Kind>> found;
  for (const Target& target : address)
    for (const Cell& cell : flow_.memory().cells_from(target))
      if (has_slot(cell)) found.emplace_back(cell.offsets, cell.kind);
  return found;
}

std::uint8_t Activity::planes(const Value& pointer) const {
  std::uint8_t found = 0;
  for (const Kind kind : make_second_range(cells_at(flow_.targets(pointer))))
    if (is_number(kind)) found |= 1U << static_cast<unsigned>(kind);
  return found;
}

bool Activity::has_derivative(const RoutineArray& array) const {
  const auto is_open = [&](const Target& target) {
    return flow_.memory().is_open_to_derivatives(flow_.memory()[target.object]);
  };
  return array.kind && ((planes(*array.address) >> static_cast<unsigned>(*array.kind) & 1U) != 0 ||
                        any_of(flow_.targets(*array.address), is_open));
}

Slots Activity::stored_slots(const StoreInst& store) const {
  Slots found = slots(*store.getValueOperand());
  for (const Target& target : flow_.accessed(store, 1)) {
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
  const Targets address = role == Role::allocate ? flow_.targets(call) : flow_.accessed(call, 0);
  auto target_cells = cells_at(address);
  if (role == Role::allocate) {
    // Looked-up memory may still have shadows from an earlier use of its address, and may end up in an argument that is
    // copied in and out.
    const ObjectId id = address.begin()->object;
    const bool is_handed_out = (flow_.memory()[id].reached_from & ~environment) != 0;
    // Memory that starts with values has adjoints to consume, like any that is stored to.
    const Callee allocator = flow_.library().describe(call);
    if (!is_handed_out && !allocator.zeroes && !allocator.is_counted_allocation()) return {};
    for (ObjectId other = 0; is_handed_out && other < flow_.memory().size(); ++other)
      for (const Cell& cell : flow_.memory()[other].cells)
        if (is_number(cell.kind) && (flow_.memory()[other].reached_from & flow_.memory()[id].reached_from) != 0)
          target_cells.emplace_back(Offsets::multiples_of(stride_of(cell.kind)), cell.kind);
  }
  const auto source_cells = role == Role::copy ? cells_at(flow_.accessed(call, 1)) : decltype(target_cells)();

  const std::int64_t length = role == Role::allocate ? Offsets::endless : length_of(call);
  return plan_copy(target_cells, source_cells, length);
}

CopyPlan Activity::numbers_from(const Value& pointer) const {
  auto cells = cells_at(flow_.targets(pointer));
  erase_if(cells, [](const std::pair<Offsets, Kind>& cell) { return !is_number(cell.second); });
  return plan_copy(cells, {}, Offsets::endless);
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
    const Callee callee = flow_.library().describe(*call);
    const MessageCall& row = *callee.message;
    const auto add_buffer = [&](const std::optional<MessageCall::Buffer>& buffer, bool writes) {
      const Value* address = buffer ? call->getArgOperand(buffer->address) : nullptr;
      if (!address || planes(*address) == 0) return;
      const bool is_ambiguous =
          callee.messenger->moves_bytes(*call, *buffer, flow_) && numbers_from(*address).is_ambiguous();
      found.push_back({address, writes, true, is_ambiguous, is_ambiguous});
    };
    add_buffer(row.sent, false);
    add_buffer(row.received, false);  // A reduction may work in place.
    add_buffer(row.received, true);
  }
  const Role role = call ? flow_.library().role(*call) : Role::inert;
  for (const RoutineArray& array : role == Role::routine ? arrays_of(*call) : RoutineArrays())
    if (has_derivative(array)) {
      found.push_back({array.address, false, true, false, false});
      if (array.is_written) found.push_back({array.address, true, true, false, false});
    }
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

/// Finds the objects whose slots overlap, and returns whether any is new. A shadow of the same shape cannot hold two
/// things in the same bytes, but the runtime's table can.
bool Activity::resolve_overlaps() {
  const auto before = std::pair(by_address_.count(), paired_);
  BitVector ambiguous(by_address_.size());
  Origins unpairable = 0;
  for (const ObjectId id : shadowed_.set_bits())
    ambiguous[id] = owns_shadow(id) && has_overlapping_cells(flow_.memory()[id]);
  flow_.for_each_instruction([&](const Instruction& instruction) {
    for (const Traffic& access : traffic(instruction))
      for (const Target& target : access.is_ambiguous ? flow_.targets(*access.address) : Targets()) {
        const Object& object = flow_.memory()[target.object];
        if (object.is_internal()) ambiguous.set(target.object);
        if (object.is_internal() || (object.reached_from & argument_origins) == 0 || !may_have_shadow(target.object))
          continue;
        // Reading an adjoint both as a number and as a pointer does no harm, since only one of the two is ever used.
        if (!access.writes && !access.has_ambiguous_numbers && !object.layout->has_union) continue;
        // An export's caller looks such memory up by address, or is refused when it calls.
        if (object.layout->is_open && !flow_.request().exported && !flow_.memory().is_coarse())
          untyped_.insert(&instruction);
        unpairable |= object.reached_from;
      }
  });
  by_address_ |= ambiguous;
  paired_ |= unpairable;
  return std::pair(by_address_.count(), paired_) != before;
}

bool Activity::may_read_foreign_globals(const CallBase& call) const {
  const Callee callee = flow_.library().describe(call);
  if (!flow_.memory().effects().is_open || !call.getCalledFunction() || callee.role != Role::opaque ||
      callee.effects.reads != CallEffects::Scope::everything)
    return false;
  return usefulness_.is_useful(call) || (call.getType()->isPointerTy() && !call.use_empty()) ||
         any_of(call.args(), [&](const Use& argument) { return !written_through(call, argument, flow_).empty(); });
}

bool Activity::may_be_bit_trick(const Instruction& instruction) const {
  return instruction.hasMetadata(integer_metadata) && isa<BinaryOperator>(instruction) &&
         usefulness_.is_useful(instruction) &&
         (instruction.getType()->isIntegerTy(32) || instruction.getType()->isIntegerTy(64));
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
  for (const auto& entry : find_outside_accesses(*this)) add_with_callers(active_functions_, entry.first);
  for (const CallBase* call : concat<const CallBase* const>(flow_.active_separate_calls(), flow_.messages())) {
    add_with_callers(active_functions_, call->getFunction());
    add_with_callers(moving_functions_, call->getFunction());
  }
  flow_.for_each_instruction([&](const Instruction& instruction) {
    // An indirect call gets a check at run time, and only a derivative of the function can hold that check.
    if (const auto* call = dyn_cast<CallBase>(&instruction); call && flow_.has_known_targets(*call))
      add_with_callers(active_functions_, call->getFunction());
    if (const auto* call = dyn_cast<CallBase>(&instruction);
        (call && (may_read_foreign_globals(*call) || flow_.library().describe(*call).is_counted_allocation())) ||
        witnesses_.is_told_of(instruction) || may_be_bit_trick(instruction) || is_of_plain_member_call(instruction) ||
        sync_of(instruction, flow_) != Sync::none)
      add_with_callers(active_functions_, instruction.getFunction());
    for (const Traffic& access : traffic(instruction)) {
      add_with_callers(active_functions_, instruction.getFunction());
      if (access.has_numbers) add_with_callers(moving_functions_, instruction.getFunction());
    }
  });
}

}  // namespace ebb::compiler

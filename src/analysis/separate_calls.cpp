#include "analysis/separate_calls.hpp"

#include <set>

#include "analysis/member_arrays.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Writes = Interface::Writes;

const Interface& interface_of(const CallBase& call, const Flow& flow) {
  return *flow.library().describe(call).interface;
}

const Targets& targets_of(const CallBase& call, std::size_t index, const Flow& flow) {
  return flow.targets(*call.getArgOperand(index + 1));
}

/// Walks over the memory of one argument by its declared types, and records what the callee may do there.
class Exposure {
 public:
  Exposure(Memory& memory, Origins origins, bool follows_rule, bool keeps_shadows)
      : memory_(memory), origins_(origins), follows_rule_(follows_rule), keeps_shadows_(keeps_shadows) {}

  void visit(const Targets& address, const Layout& layout, Writes writes, bool is_array) {
    for (const Target& target : Targets(address)) {
      const Home home = memory_[target.object].home;
      if (home == Home::code || home == Home::library_owned ||
          !seen_.emplace(target.object, target.offsets.first(), &layout, writes).second)
        continue;
      const bool may_hold_numbers = layout.reaches_numbers || (layout.reaches_bytes && !follows_rule_);
      const bool has_derivatives = origins_ != 0 && may_hold_numbers;
      if (has_derivatives || writes == Writes::anything) memory_.expose(target.object, has_derivatives, keeps_shadows_);
      if (!may_hold_numbers) continue;
      const bool has_elements =
          is_array && !layout.is_open && !is_lone_member(memory_[target.object], target.offsets, layout);
      const Offsets elements = Offsets::multiples_of(has_elements ? layout.size : 0);
      for (const Layout::Member& member : layout.members) {
        const Targets place(target.object, target.offsets + member.offsets + elements);
        is_number(member.kind) ? visit_number(place, member.kind, writes)
                               : visit_pointer(place, member, layout, writes);
      }
      for (const Offsets& bytes : follows_rule_ ? ArrayRef<Offsets>() : ArrayRef(layout.bytes))
        visit_bytes(target, bytes + elements, layout, writes);
      for (const Offsets& tag : layout.tags)
        if (writes == Writes::anything && origins_ != 0)
          memory_.overwrite(Targets(target.object, target.offsets + tag), 1);
      if (layout.is_open) visit_rest(target.object, layout, writes);
    }
  }

 private:
  void visit_number(const Targets& place, Kind kind, Writes writes) {
    const Object& object = memory_[place.begin()->object];
    // Copies and fills are planned from cells. They must wipe the shadows that an earlier use of a looked-up address
    // left.
    const bool needs_cell = writes == Writes::anything || (object.is_internal() && object.is_shared());
    if (origins_ == 0 || !needs_cell) return;
    if (writes == Writes::anything) memory_.overwrite(place, 0);
    const bool is_from_elsewhere = (origins_ & memory_.effects().named & argument_origins & ~object.reached_from) != 0;
    if (object.is_internal() || follows_rule_ || is_from_elsewhere) memory_.add(place, Offsets(), {kind, {}, origins_});
  }

  /// The callee may pack numbers into an array of characters.
  void visit_bytes(const Target& target, const Offsets& bytes, const Layout& owner, Writes writes) {
    if (origins_ == 0 || writes != Writes::anything || !memory_[target.object].is_internal()) return;
    if (!owner.is_record) return memory_.forget_type(target.object);
    for (const Kind kind : {Kind::single_precision, Kind::double_precision})
      if (const auto places =
              Offsets::multiples_of(size_of(kind)).within(bytes.first(), bytes.last() + 2 - size_of(kind)))
        memory_.add(Targets(target.object, target.offsets), *places + Offsets::multiples_of(bytes.period()),
                    {kind, {}, origins_});
  }

  void visit_pointer(const Targets& place, const Layout::Member& member, const Layout& owner, Writes writes) {
    const Object& object = memory_[place.begin()->object];
    if (writes == Writes::anything && object.is_internal())
      memory_.add(place, Offsets(), {Kind::pointer, memory_.external(foreign_memory, *member.pointee)});
    // If any other kind of argument is reshaped, that is an error at run time.
    if (writes == Writes::anything && origins_ != 0 && owner.has_destructor && !owner.is_open)
      memory_.overwrite(place, size_of(Kind::pointer));
    Targets pointees;
    for (const Cell& cell : object.cells)
      if (cell.kind == Kind::pointer && may_overlap(place.begin()->offsets, 1, cell.offsets, 1))
        pointees.merge(cell.targets);
    const Writes further = member.is_read_only ? Writes::through_pointers : Writes::anything;
    visit(pointees, *member.pointee, writes == Writes::nothing ? writes : further, true);
  }

  /// Visits the bytes of an open layout past its declared size, which may hold anything.
  void visit_rest(ObjectId id, const Layout& layout, Writes writes) {
    const Object& object = memory_[id];
    Targets pointees;
    for (const Cell& cell : object.cells) pointees.merge(cell.targets);
    const Layout& unknown = *memory_[memory_.unknown().begin()->object].layout;
    if (writes == Writes::anything && object.is_internal()) memory_.forget_type(id);
    if (!object.is_internal()) visit_number(Targets(id, Offsets::at(layout.size)), Kind::double_precision, writes);
    visit(pointees, unknown, writes == Writes::nothing ? writes : Writes::anything, true);
  }

  Memory& memory_;
  Origins origins_;
  bool follows_rule_;
  bool keeps_shadows_;
  std::set<std::tuple<ObjectId, std::int64_t, const Layout*, Writes>> seen_;
};

}  // namespace

Function* rule_of(const CallBase& call, const Flow& flow) {
  return interface_of(call, flow).rules[rule_for(flow.request().export_mode())];
}

Origins origins_behind(const CallBase& call, std::size_t index, const Flow& flow) {
  const Memory& memory = flow.memory();
  Origins origins = 0;
  const Layout& layout = *interface_of(call, flow).parameters[index].layout;
  if (!layout.reaches_numbers && (!layout.reaches_bytes || rule_of(call, flow))) return origins;
  for (const ObjectId id : memory.reachable(targets_of(call, index, flow))) {
    const Object& object = memory[id];
    if (object.is_internal() && memory.is_open_to_derivatives(object)) origins |= object.reached_from;
    for (const Cell& cell : object.cells)
      if (cell.kind != Kind::pointer && memory.is_live(object, cell)) origins |= cell.origins;
  }
  return origins;
}

bool transfer_separate_call(const CallBase& call, const Flow& flow, Memory& memory) {
  const Interface& interface = interface_of(call, flow);
  // An export of device code is treated like a rule, because it is refused if it writes a global.
  const bool follows_rule = rule_of(call, flow) != nullptr || flow.request().is_on_device();
  memory.watch(memory.unknown().begin()->object, call);
  // The callee may reach what the function has written by a pointer that it was given earlier.
  Origins origins = follows_rule ? 0 : memory.dirty_within_reach() | (memory.effects().is_open ? foreign_memory : 0);
  for (const std::size_t index : seq(interface.parameters.size())) {
    for (const ObjectId id : memory.reachable(targets_of(call, index, flow))) memory.watch(id, call);
    if (!interface.is_result(index)) origins |= origins_behind(call, index, flow);
  }
  // In a file that passes messages, a marked function may receive active numbers although it is given none.
  if (origins == 0 && !follows_rule && is_contained(interface.is_marked, true) &&
      flow.library().program().passes_messages)
    origins = memory.from_other_ranks();
  if (origins != 0 && !follows_rule) memory.open();
  for (const auto [index, parameter] : enumerate(interface.parameters)) {
    const bool is_wanted =
        !follows_rule || parameter.writes != Writes::nothing || origins_behind(call, index, flow) != 0;
    Exposure(memory, is_wanted ? origins : 0, follows_rule, parameter.layout->is_regular)
        .visit(targets_of(call, index, flow), *parameter.layout, parameter.writes, parameter.is_array);
  }
  return origins != 0;
}

}  // namespace ebb::compiler

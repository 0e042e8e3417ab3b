#include "analysis/foreign_calls.hpp"

#include <set>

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

/// Goes through one argument by its declared types.
class Exposure {
 public:
  Exposure(Memory& memory, Groups origins, bool follows_rule, bool keeps_shadows)
      : memory_(memory), origins_(origins), follows_rule_(follows_rule), keeps_shadows_(keeps_shadows) {}

  void visit(const Targets& address, const Layout& layout, Writes writes, bool is_array) {
    for (const Target& target : Targets(address)) {
      const Home home = memory_[target.object].home;
      if (home == Home::code || home == Home::text ||
          !seen_.emplace(target.object, target.offsets.first(), &layout, writes).second)
        continue;
      const bool has_derivatives = origins_ != 0 && layout.reaches_numbers;
      if (has_derivatives || writes == Writes::anything) memory_.expose(target.object, has_derivatives, keeps_shadows_);
      if (!layout.reaches_numbers) continue;
      const Offsets elements = Offsets::multiples_of(is_array && !layout.is_open ? layout.size : 0);
      for (const Layout::Member& member : layout.members) {
        const Targets place(target.object, target.offsets + member.offsets + elements);
        is_number(member.kind) ? visit_number(place, member.kind, writes)
                               : visit_pointer(place, member, layout, writes);
      }
      for (const Offsets& tag : layout.tags)
        if (writes == Writes::anything && origins_ != 0)
          memory_.overwrite(Targets(target.object, target.offsets + tag), 1);
      if (layout.is_open) visit_rest(target.object, layout, writes);
    }
  }

 private:
  void visit_number(const Targets& place, Kind kind, Writes writes) {
    const Object& object = memory_[place.begin()->object];
    // Copies and fills go by cells, and must wipe what an earlier life of looked-up memory left.
    const bool needs_cell = writes == Writes::anything || (object.is_internal() && object.is_shared());
    if (origins_ == 0 || !needs_cell) return;
    if (writes == Writes::anything) memory_.overwrite(place, 0);
    const bool is_from_elsewhere = (origins_ & memory_.effects().named & argument_groups & ~object.groups) != 0;
    if (object.is_internal() || follows_rule_ || is_from_elsewhere) memory_.add(place, Offsets(), {kind, {}, origins_});
  }

  void visit_pointer(const Targets& place, const Layout::Member& member, const Layout& owner, Writes writes) {
    const Object& object = memory_[place.begin()->object];
    if (writes == Writes::anything && object.is_internal())
      memory_.add(place, Offsets(), {Kind::pointer, memory_.external(abroad, *member.pointee)});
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
  Groups origins_;
  bool follows_rule_;
  bool keeps_shadows_;
  std::set<std::tuple<ObjectId, std::int64_t, const Layout*, Writes>> seen_;
};

}  // namespace

Function* rule_of(const CallBase& call, const Flow& flow) {
  return interface_of(call, flow).rules[rule_for(flow.request().export_mode())];
}

Groups origins_behind(const CallBase& call, std::size_t index, const Flow& flow) {
  const Memory& memory = flow.memory();
  Groups origins = 0;
  if (!interface_of(call, flow).parameters[index].layout->reaches_numbers) return origins;
  for (const ObjectId id : memory.reachable(targets_of(call, index, flow))) {
    const Object& object = memory[id];
    if (object.is_internal() && memory.is_open_to_derivatives(object)) origins |= object.groups;
    for (const Cell& cell : object.cells)
      if (cell.kind != Kind::pointer && memory.is_live(object, cell)) origins |= cell.origins;
  }
  return origins;
}

bool transfer_foreign_call(const CallBase& call, const Flow& flow, Memory& memory) {
  const Interface& interface = interface_of(call, flow);
  // An export of device code is as closed as a rule: it is refused if it writes a global.
  const bool follows_rule = rule_of(call, flow) != nullptr || flow.request().is_on_device();
  memory.watch(memory.unknown().begin()->object, call);
  Groups origins = follows_rule ? 0 : (memory.effects().dirty & environment) | (memory.effects().is_open ? abroad : 0);
  for (const std::size_t index : seq(interface.parameters.size())) {
    for (const ObjectId id : memory.reachable(targets_of(call, index, flow))) memory.watch(id, call);
    if (!interface.is_result(index)) origins |= origins_behind(call, index, flow);
  }
  // In a file that uses MPI, a marked function may receive active numbers although it is given none.
  if (origins == 0 && !follows_rule && is_contained(interface.is_marked, true) && flow.library().uses_mpi())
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

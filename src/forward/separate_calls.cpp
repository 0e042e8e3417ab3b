#include "forward/separate_calls.hpp"

#include <cassert>

#include <ebb/abi/arena.hpp>

#include "analysis/separate_calls.hpp"
#include "forward/dispatchers.hpp"
#include "ir/functions.hpp"
#include "ir/operations.hpp"
#include "ir/refusal.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The sets of arguments in detail::ForeignCall, which documents them.
struct Sets {
  ArgumentSet active = 0;
  ArgumentSet looked_up = 0;
  ArgumentSet outside = 0;
  ArgumentSet writable = 0;
  bool reshapes = false;
  ArgumentSet reshapes_if_present = 0;
};

bool holds_pointers(const Layout& layout) {
  return layout.is_open || any_of(layout.members, [](const Layout::Member& member) {
           return !is_number(member.kind) && member.pointee->reaches_numbers;
         });
}

bool may_replace_pointers(const Interface::Parameter& parameter) {
  if (parameter.writes == Interface::Writes::anything) return holds_pointers(*parameter.layout);
  return parameter.writes == Interface::Writes::through_pointers &&
         any_of(parameter.layout->members, [](const Layout::Member& member) {
           return !is_number(member.kind) && holds_pointers(*member.pointee);
         });
}

Sets sets_of(const CallBase& call, const Interface& interface, const Activity& activity) {
  const Flow& flow = activity.flow();
  const Memory& memory = flow.memory();
  const bool follows_rule = rule_of(call, flow) != nullptr;
  const Origins own = memory.effects().dirty & environment
                          ? ~Origins{0}
                          : (memory.effects().named | memory.effects().dirty) & argument_origins;
  Sets sets;
  for (const auto [index, parameter] : enumerate(interface.parameters)) {
    const ArgumentSet bit = ArgumentSet{1} << index;
    if (may_replace_pointers(parameter)) {
      sets.reshapes |= parameter.layout->is_regular;
      sets.reshapes_if_present |= bit;
    }
    if (interface.is_result(index)) continue;
    const bool writes = parameter.writes != Interface::Writes::nothing;
    const Origins origins = origins_behind(call, index, flow);
    if (!parameter.layout->reaches_numbers && origins == 0) continue;
    if (writes) sets.writable |= bit;
    if (follows_rule || flow.request().exported ? origins != 0 : (origins & own) != 0) sets.active |= bit;
    // A null shadow means that there is no derivative only where the user passed a null adjoint.
    const Targets& targets = flow.targets(*call.getArgOperand(index + 1));
    for (const ObjectId id : memory.reachable(targets)) {
      const Object& object = memory[id];
      if (object.home == Home::external) sets.outside |= bit;
      const bool is_written =
          (object.reached_from & (memory.effects().dirty | activity.paired() | foreign_memory)) != 0;
      const bool is_in_doubt = is_written || flow.request().exported || (memory.effects().dirty & environment) != 0;
      if (object.is_internal() || (object.home == Home::external && is_in_doubt && object.layout->reaches_numbers))
        sets.looked_up |= bit;
    }
  }
  return sets;
}

/// Returns whether a pointer at this place may lead to active numbers whose derivatives are kept by address.
bool leads_to_looked_up(const Targets& place, const Activity& activity) {
  const Memory& memory = activity.flow().memory();
  Targets pointees;
  for (const Target& target : place)
    for (const Cell& cell : memory[target.object].cells)
      if (cell.kind == Kind::pointer && may_overlap(target.offsets, 1, cell.offsets, 1)) pointees.merge(cell.targets);
  return any_of(memory.reachable(pointees), [&](ObjectId id) {
    const auto is_active = [&](const Cell& cell) { return is_number(cell.kind) && memory.is_live(memory[id], cell); };
    return activity.reach(Targets(id)).looks_up && any_of(memory[id].cells, is_active);
  });
}

/// Returns the array of detail::InnerPointer for ForeignCall::looked_up_inside.
Constant* list_looked_up_inside(const CallBase& call, const Interface& interface, const Activity& activity,
                                IRBuilderBase& builder) {
  StructType* type = StructType::get(builder.getInt64Ty(), builder.getInt64Ty());
  SmallVector<Constant*> rows;
  for (const auto [index, parameter] : enumerate(interface.parameters))
    for (const Layout::Member& member : parameter.layout->members) {
      const Offsets& at = member.offsets;
      if (is_number(member.kind) || !member.pointee->reaches_numbers || !rule_of(call, activity.flow())) continue;
      const Targets& argument = activity.flow().targets(*call.getArgOperand(index + 1));
      for (std::int64_t offset = at.first(); offset < parameter.layout->size; offset += size_of(Kind::pointer))
        if (at.includes(Offsets::at(offset)) && leads_to_looked_up(argument.shifted(Offsets::at(offset)), activity))
          rows.push_back(ConstantStruct::get(type, builder.getInt64(index), builder.getInt64(offset)));
    }
  return ConstantArray::get(ArrayType::get(type, rows.size()), rows);
}

Constant* create_facts(const CallBase& call, const Activity& activity, IRBuilderBase& builder) {
  const Flow& flow = activity.flow();
  const Interface& interface = *flow.library().describe(call).interface;
  const Sets sets = sets_of(call, interface, activity);
  Function* plain = create_unpacking(*call.getCalledFunction(), 2, [&](Function& function, IRBuilderBase& inside) {
    SmallVector<Value*> arguments{function.getArg(0)};
    unpack(function.getArg(1), interface.parameters.size(), arguments, inside);
    return arguments;
  });
  Constant* rule = flow.request().is_nested ? nullptr : rule_of(call, flow);
  const bool returns_number = interface.has_result && interface.parameters.back().layout->reaches_numbers;
  const auto* invoke = dyn_cast<InvokeInst>(&call);
  const unsigned traces = (activity.escapes().escape_before(call) ? detail::trace_in_globals : 0) |
                          (flow.memory().effects().dirty & environment ? detail::trace_in_objects : 0);
  Constant* inside = list_looked_up_inside(call, interface, activity, builder);
  const std::uint64_t inside_count = inside->getType()->getArrayNumElements();
  inside = inside_count == 0 ? static_cast<Constant*>(ConstantPointerNull::get(builder.getPtrTy()))
                             : new GlobalVariable(*plain->getParent(), inside->getType(), true,
                                                  GlobalValue::PrivateLinkage, inside, "ebb.inside");
  Constant* facts = ConstantStruct::getAnon(
      {place_text(call, flow, builder), builder.CreateGlobalString(interface.name), plain,
       rule ? rule : ConstantPointerNull::get(builder.getPtrTy()), builder.getInt64(sets.active),
       builder.getInt64(sets.looked_up), builder.getInt64(sets.outside), builder.getInt64(sets.writable),
       builder.getInt8(interface.parameters.size()),
       builder.getInt8(static_cast<std::uint8_t>(flow.request().export_mode())), builder.getInt8(traces),
       builder.getInt8(interface.is_destructor),
       builder.getInt8(!interface.is_destructor && (returns_number || sets.writable != 0)),
       builder.getInt8(invoke && returning_blocks(*call.getFunction()).contains(invoke->getUnwindDest())),
       builder.getInt8(sets.reshapes), builder.getInt64(sets.reshapes_if_present), inside,
       builder.getInt64(inside_count)});
  return new GlobalVariable(*plain->getParent(), facts->getType(), true, GlobalValue::PrivateLinkage, facts,
                            "ebb.call");
}

void call_dispatcher(CallBase& clone, Value& facts, ArrayRef<Value*> shadows, Value& arena, const Activity& activity,
                     IRBuilderBase& builder) {
  const Dispatcher dispatcher = declare_dispatcher(clone, activity.flow().request().mode);
  SmallVector<Value*> arguments{&arena, &facts, clone.getCalledOperand()};
  append_range(arguments, clone.args());
  append_range(arguments, shadows);
  Value* kept = call_instead(clone, *dispatcher.entry, arguments, builder);
  if (dispatcher.propagate)
    mark_linear(
        *emit(builder, Operation::pullback, StructType::get(clone.getContext()), {dispatcher.propagate, kept, &arena}));
  clone.eraseFromParent();
}

}  // namespace

Constant* place_text(const CallBase& call, const Flow& flow, IRBuilderBase& builder) {
  return builder.CreateGlobalString(flow.place_of(call));
}

void linearize_separate_call(const CallBase& call, CallBase& clone, ArrayRef<Value*> shadows, Value& arena,
                             const Activity& activity, IRBuilderBase& builder) {
  const Library& library = activity.flow().library();
  assert(shadows.size() + 1 == call.arg_size() && "each argument after the target needs a shadow");
  builder.SetInsertPoint(&clone);
  Value* facts = create_facts(call, activity, builder);
  if (activity.flow().request().is_nested) return call_dispatcher(clone, *facts, shadows, arena, activity, builder);
  Value* arguments = create_array(to_vector_of<Value*>(drop_begin(clone.args())), builder);
  Function* rule = activity.flow().request().carried == Carried::pattern ? rule_of(call, activity.flow()) : nullptr;
  Value* kept =
      call_instead(clone, rule ? *rule : *library.support("call_foreign"),
                   {&arena, facts, clone.getArgOperand(0), arguments, create_array(shadows, builder)}, builder);
  if (activity.flow().request().mode != Mode::forward)
    mark_linear(*emit(builder, Operation::pullback, StructType::get(call.getContext()),
                      {library.support("propagate_foreign"), kept, &arena}));
  clone.eraseFromParent();
}

}  // namespace ebb::compiler

#include "forward/foreign_calls.hpp"

#include <ebb/detail/arena.hpp>

#include "analysis/foreign_calls.hpp"
#include "core/functions.hpp"
#include "core/operations.hpp"
#include "core/refusal.hpp"
#include "nested/dispatch.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// The sets of detail::ForeignCall.
struct Sets {
  ArgumentSet active = 0;
  ArgumentSet looked_up = 0;
  ArgumentSet outside = 0;
  ArgumentSet writable = 0;
};

Sets sets_of(const CallBase& call, const Interface& interface, const Activity& activity) {
  const Flow& flow = activity.flow();
  const Memory& memory = flow.memory();
  const bool follows_rule = rule_of(call, flow) != nullptr;
  const Groups own = memory.effects().dirty & environment
                         ? ~Groups{0}
                         : (memory.effects().named | memory.effects().dirty) & argument_groups;
  Sets sets;
  for (const auto [index, parameter] : enumerate(interface.parameters)) {
    const ArgumentSet bit = ArgumentSet{1} << index;
    if (interface.is_result(index) || !parameter.layout->reaches_numbers) continue;
    const bool writes = parameter.writes != Interface::Writes::nothing;
    const Groups origins = origins_behind(call, index, flow);
    if (writes) sets.writable |= bit;
    if (follows_rule || flow.request().exported ? origins != 0 : (origins & own) != 0) sets.active |= bit;
    // A null shadow means that there is no derivative only where the user passed a null adjoint.
    const Targets& targets = flow.targets(*call.getArgOperand(index + 1));
    for (const ObjectId id : memory.reachable(targets)) {
      const Object& object = memory[id];
      if (object.home == Home::external) sets.outside |= bit;
      const bool is_written = (object.groups & (memory.effects().dirty | activity.paired() | abroad)) != 0;
      const bool is_in_doubt = is_written || flow.request().exported || (memory.effects().dirty & environment) != 0;
      if (object.is_internal() || (object.home == Home::external && is_in_doubt && object.layout->reaches_numbers))
        sets.looked_up |= bit;
    }
  }
  return sets;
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
  const unsigned traces = (flow.memory().wrote_global() ? detail::trace_in_globals : 0) |
                          (flow.memory().effects().dirty & environment ? detail::trace_in_objects : 0);
  Constant* facts = ConstantStruct::getAnon(
      {place_text(call, flow, builder), builder.CreateGlobalString(interface.name), plain,
       rule ? rule : ConstantPointerNull::get(builder.getPtrTy()), builder.getInt64(sets.active),
       builder.getInt64(sets.looked_up), builder.getInt64(sets.outside), builder.getInt64(sets.writable),
       builder.getInt8(interface.parameters.size()),
       builder.getInt8(static_cast<std::uint8_t>(flow.request().export_mode())), builder.getInt8(traces),
       builder.getInt8(interface.is_destructor),
       builder.getInt8(!interface.is_destructor && (returns_number || sets.writable != 0)),
       builder.getInt8(invoke && returning_blocks(*call.getFunction()).contains(invoke->getUnwindDest()))});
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

void linearize_foreign_call(const CallBase& call, CallBase& clone, ArrayRef<Value*> shadows, Value& arena,
                            const Activity& activity, IRBuilderBase& builder) {
  const Library& library = activity.flow().library();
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

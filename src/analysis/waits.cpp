#include "analysis/waits.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// What a thread_local variable points to counts as shared, although no other thread can read that variable.
bool is_thread_local_variable(const Object& object, const Program& program) {
  const auto* global = dyn_cast_or_null<GlobalVariable>(object.site);
  return global && global->isThreadLocal() && !object.is_borrowed &&
         object.layout == program.global_layouts.lookup(global);
}

/// Returns the operands that an instruction passes to where the analysis cannot follow them.
User::const_op_range hidden_operands(const Instruction& instruction, const Flow& flow) {
  if (const auto* call = dyn_cast<CallBase>(&instruction)) {
    const Callee callee = flow.library().describe(*call);
    if (callee.role == Role::separate ||
        (callee.is_opaque() && callee.effects.keeps_pointers && !flow.has_known_targets(*call)))
      return call->args();
  } else if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction) &&
             any_of(flow.targets(*instruction.getOperand(0)),
                    [&](const Target& target) { return !flow.memory()[target.object].is_internal(); })) {
    return drop_begin(instruction.operands());
  }
  return {instruction.op_end(), instruction.op_end()};
}

bool gives_out_addresses(const Flow& flow) {
  const Memory& memory = flow.memory();
  bool gives = memory.effects().is_open || any_of(seq<ObjectId>(memory.size()), [&](ObjectId id) {
                 return memory[id].home == Home::external && memory[id].received_pointer &&
                        !is_thread_local_variable(memory[id], flow.library().program());
               });
  flow.for_each_instruction([&](const Instruction& instruction) {
    for (const Use& operand : hidden_operands(instruction, flow))
      for (const Field& field : flow.contents(*operand))
        gives |= any_of(field.targets, [&](const Target& target) { return memory[target.object].is_internal(); });
  });
  return gives;
}

}  // namespace

DenseSet<const CallBase*> waits_for_outside(ArrayRef<const CallBase*> calls, const Flow& flow) {
  const auto waits = [&](const CallBase* call) { return flow.library().describe(*call).awaits_argument; };
  const bool knows_own = any_of(calls, waits) && gives_out_addresses(flow);
  const auto is_known = [&](const Target& target) {
    const Object& object = flow.memory()[target.object];
    return object.home == Home::external || (object.is_shared() && knows_own);
  };
  DenseSet<const CallBase*> found;
  for (const CallBase* call : make_filter_range(calls, waits))
    if (const Targets& objects = flow.targets(*call->getArgOperand(0)); objects.empty() || any_of(objects, is_known))
      found.insert(call);
  return found;
}

}  // namespace ebb::compiler

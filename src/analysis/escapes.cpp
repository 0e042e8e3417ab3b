#include "analysis/escapes.hpp"

#include <llvm/IR/InstIterator.h>

#include "analysis/aliasing.hpp"
#include "analysis/waits.hpp"
#include "ir/compatibility.hpp"
#include "ir/routines.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Fate = CallEffects::Fate;
using Scope = CallEffects::Scope;

constexpr unsigned deepest_condition = 6;

bool acquires(const Instruction& instruction, const Library& library) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction)) return !load->isSimple();
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call && library.describe(*call).sync == Sync::acquires;
}

/// Whether a value changes in a loop only when some shared flags do. The loads of those flags are added to `flags`.
bool polls(const Value& value, const Loop& loop, const Flow& flow, SmallVectorImpl<const LoadInst*>& flags,
           unsigned depth = 0) {
  if (loop.isLoopInvariant(&value)) return true;
  if (const auto* load = dyn_cast<LoadInst>(&value)) {
    flags.push_back(load);
    return loop.isLoopInvariant(load->getPointerOperand()) &&
           any_of(flow.targets(*load->getPointerOperand()),
                  [&](const Target& target) { return flow.memory()[target.object].is_shared(); });
  }
  return depth < deepest_condition && isa<CmpInst, CastInst, BinaryOperator, SelectInst>(value) &&
         all_of(
             cast<Instruction>(value).operand_values(),
             [&](const Value* operand) { return polls(*operand, loop, flow, flags, depth + 1); });
}

}  // namespace

Escapes::Escapes(const Flow& flow) : flow_(flow), memory_(flow.memory()) {
  SmallVector<const CallBase*> calls;
  bool has_readers = false;
  flow.for_each_instruction([&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    const Callee callee = call ? flow.library().describe(*call) : Callee{Role::inert};
    has_readers |= callee.role == Role::separate;
    if (callee.is_opaque() && !flow.has_known_targets(*call)) calls.push_back(call);
  });
  const bool has_root = flow.has_root();
  for (Function* function : flow.functions())
    if ((has_root || !flow.in_regions().contains(function)) && !flow.request().is_on_device()) find_waits(*function);
  if (calls.empty() && writers_.empty() && !has_readers) return;

  after_text_.emplace(flow, [&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    return call && flow.library().describe(*call).effects.fate == Fate::text && origins(*call) != 0;
  });
  after_escape_.emplace(flow, [&](const Instruction& instruction) { return origins(instruction) != 0; });
  for (const Instruction* wait : writers_)
    if (escape_before(*wait)) informed_.insert(wait);
  const auto outside_waits = waits_for_outside(calls, flow);
  for (const CallBase* call : calls) {
    const CallEffects effects = flow.library().describe(*call).effects;
    const bool is_informed = (effects.fate >= Fate::results &&
                              ((passed(*call) | behind(*call)) != 0 || (effects.reads_text && text_before(*call)) ||
                               (effects.reads == Scope::everything && escape_before(*call)))) ||
                             (outside_waits.contains(call) && escape_before(*call));
    if (is_informed) informed_.insert(call);
    has_kept_number_ |= effects.fate == Fate::kept && origins(*call) != 0;
    const bool may_point_back =
        is_informed && effects.keeps_pointers && (call->getType()->isPointerTy() || flow.may_return_address(*call));
    if (writes_everything(*call, flow) || may_point_back) writers_.insert(call);
  }
  after_informed_writer_.emplace(flow, [&](const Instruction& any) { return is_writer(any) && is_informed(any); });
}

/// A loop that only another thread can end is like a call of that thread's code.
void Escapes::find_waits(Function& function) {
  const auto is_acquire = [&](const Instruction& instruction) { return acquires(instruction, flow_.library()); };
  if (none_of(instructions(function), is_acquire)) return;
  ControlFlow control(function);
  for (const Loop* loop : control.loops().getLoopsInPreorder()) {
    SmallVector<const LoadInst*> flags;
    const auto is_polled = [&](const Loop::Edge& exit) {
      const auto* branch = dyn_cast<BranchInst>(exit.first->getTerminator());
      return branch && polls(*branch->getCondition(), *loop, flow_, flags);
    };
    const auto sets_flag = [&](const Instruction& instruction) {
      return isa<StoreInst>(instruction) && any_of(flags, [&](const LoadInst* flag) {
               return flag->getPointerOperand() == getLoadStorePointerOperand(&instruction);
             });
    };
    const auto has = [&](function_ref<bool(const Instruction&)> matches) {
      return any_of(loop->blocks(), [&](const BasicBlock* block) { return any_of(*block, matches); });
    };
    if (!has(is_acquire) || !all_of(control.exits(*loop), is_polled) || has(sets_flag)) continue;
    // Rotation copies the first test to the block before the loop, and the other thread may be done by then.
    for (const LoadInst* flag : flags)
      for (const Instruction* load : flow_.body(function))
        if (isa<LoadInst>(load) && load->getOperand(0) == flag->getPointerOperand()) writers_.insert(load);
  }
}

Origins Escapes::certain(Origins origins) const {
  const Effects& effects = memory_.effects();
  if (!effects.is_open || (effects.dirty & environment) != 0) return origins;
  return origins & (effects.named | effects.dirty) & argument_origins;
}

Origins Escapes::passed(const CallBase& call) const {
  Origins found = 0;
  for (const Use& argument : call.args())
    for (const Field& field : flow_.contents(*argument)) found |= field.kind == Kind::pointer ? 0 : field.origins;
  return certain(found);
}

Origins Escapes::held(ObjectId id, const CallBase& call) const {
  const Origins found = memory_.origins(id);
  const Object& object = memory_[id];
  if (found == 0 || (object.reached_from & memory_.effects().named) != 0) return found;
  const auto fills = [&](const Instruction& instruction) {
    return written(instruction, [&](ObjectId other) { return other == id; }, false) != 0;
  };
  return after_writes_.try_emplace(id, flow_, fills).first->second.cause(call) ? found : 0;
}

Origins Escapes::behind(const CallBase& call) const {
  const CallEffects effects = flow_.library().describe(call).effects;
  Origins found = 0;
  for (const Use& argument : call.args())
    for (const Field& field : flow_.contents(*argument))
      if ((effects.reads != Scope::nothing || flow_.may_return_address(call)) && effects.keeps_pointers)
        for (const ObjectId id : memory_.reachable(field.targets)) found |= held(id, call);
  return certain(found);
}

Origins Escapes::written(const Instruction& instruction, function_ref<bool(ObjectId)> matches,
                         bool counts_pointers) const {
  const auto hits = [&](const Value& address) {
    return any_of(flow_.targets(address), [&](const Target& target) { return matches(target.object); });
  };
  const auto reached = [&](const Targets& targets) {
    Origins found = 0;
    for (const ObjectId id : memory_.reachable(targets)) found |= memory_.origins(id);
    return found;
  };
  Origins found = 0;
  if (isa<StoreInst>(instruction) || is_atomic_sum(instruction)) {
    const unsigned address = isa<StoreInst>(instruction) ? 1 : 0;
    if (hits(*instruction.getOperand(address)))
      for (const Field& field : flow_.contents(*instruction.getOperand(1 - address)))
        found |= field.origins | (counts_pointers ? reached(field.targets) : 0);
    return found;
  }
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call) return 0;
  const Callee callee = flow_.library().describe(*call);
  if (callee.role == Role::copy && hits(*call->getArgOperand(0)))
    return reached(flow_.targets(*call->getArgOperand(1)));
  const auto add_behind = [&](const Value& address) {
    for (const ObjectId id : memory_.reachable(flow_.targets(address))) found |= matches(id) ? memory_.origins(id) : 0;
  };
  for (const RoutineArray& array : callee.role == Role::routine ? arrays_of(*call) : RoutineArrays())
    if (array.kind && array.is_written) add_behind(*array.address);
  if (flow_.messages().contains(call) && callee.message->received)
    add_behind(*call->getArgOperand(callee.message->received->address));
  if (flow_.active_separate_calls().contains(call))
    for (const auto [index, parameter] : enumerate(callee.interface->parameters))
      if (parameter.writes != Interface::Writes::nothing) add_behind(*call->getArgOperand(index + 1));
  return found;
}

Escapes::Text Escapes::text(const CallBase& call) const {
  const auto is_terminal = [&](const Target& target) {
    const Value* site = memory_[target.object].site;
    return site && is_standard_stream(*site);
  };
  const auto leads_to_terminal = [&](const Value* argument) {
    return !flow_.targets(*argument).empty() && all_of(flow_.targets(*argument), is_terminal);
  };
  Text found;
  if (any_of(call.args(), leads_to_terminal)) return found;
  for (const Use& argument : call.args()) {
    if (const Field* field = flow_.contents(*argument).find_number()) found.characters |= field->origins;
    for (const Target& target :
         call.getParamDereferenceableBytes(argument.getOperandNo()) > 0 ? Targets() : flow_.targets(*argument))
      for (const Cell& cell : memory_[target.object].cells)
        if (is_number(cell.kind) && memory_[target.object].home != Home::library_owned &&
            memory_.is_live(memory_[target.object], cell) && may_overlap(target.offsets, 1, cell.offsets, 1))
          found.bytes |= cell.origins;
  }
  return found;
}

Origins Escapes::origins(const Instruction& escape) const {
  const auto* call = dyn_cast<CallBase>(&escape);
  const Callee callee = call ? flow_.library().describe(*call) : Callee{Role::inert};
  if (!callee.is_opaque())
    return certain(written(escape, [&](ObjectId id) { return memory_.is_within_reach(memory_[id]); }));
  if (flow_.has_known_targets(*call)) return 0;
  if (callee.effects.fate == Fate::kept) return passed(*call) | behind(*call);
  const Text put = callee.effects.fate == Fate::text ? text(*call) : Text();
  return certain(put.characters | put.bytes);
}

}  // namespace ebb::compiler

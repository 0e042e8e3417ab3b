#include "analysis/usefulness.hpp"

#include "ir/routines.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Fate = CallEffects::Fate;
using Scope = CallEffects::Scope;

/// Past this many demands on one object, all of it is demanded.
constexpr std::size_t most_demands = 64;

bool stores_integer(const Instruction& write) { return isa<StoreInst>(write) && Access(write).is_integer; }

/// An `int` or a `bool` that is passed or returned is taken to be what it says. Wider integers may hold a number.
bool may_carry_number(const Value& value) {
  return !value.getType()->isPointerTy() && !(value.getType()->isIntegerTy() && !value.getType()->isIntegerTy(64));
}

}  // namespace

Usefulness::Usefulness(const Flow& flow)
    : flow_(flow), memory_(flow.memory()), aliasing_(flow), writes_(memory_.size()), demands_(memory_.size()) {
  flow.for_each_instruction([&](const Instruction& instruction) { note(instruction); });
  flow.for_each_instruction([&](const Instruction& instruction) { add_roots(instruction); });
  for (const ObjectId id : seq<ObjectId>(memory_.size()))
    for (const Span& write : is_output(id) ? ArrayRef(writes_[id]) : ArrayRef<Span>())
      if (!stores_integer(*write.instruction) || !memory_[id].holds_integers ||
          (memory_[id].layout && !memory_[id].layout->has_integers && !memory_[id].layout->is_open))
        supply(write, {Offsets::multiples_of(1), 1, false}, true);
  while (!pending_values_.empty() || !pending_demands_.empty()) {
    if (pending_values_.empty()) {
      const auto [id, demand] = pending_demands_.pop_back_val();
      add_demand(id, demand);
    } else {
      const auto [value, is_converted] = pending_values_.pop_back_val();
      visit(*value, is_converted);
    }
  }
}

bool Usefulness::is_output(ObjectId id) const {
  return (memory_[id].reached_from & (flow_.request().exported ? ~Origins{0} : argument_origins)) != 0;
}

void Usefulness::note(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Callee callee = call ? flow_.library().describe(*call) : Callee{Role::inert};
  if (callee.role == Role::opaque && !flow_.has_known_targets(*call) &&
      (callee.effects.fate == Fate::kept || callee.effects.fate == Fate::text))
    keepers_.push_back(call);
  if (call && !is_contained({Role::copy, Role::opaque, Role::routine}, callee.role)) return;
  if (isa<StoreInst>(instruction) && instruction.getOperand(0)->getType()->isPointerTy()) return;
  for (const Span& write : aliasing_.writes(instruction))
    if (write.where == Span::Where::object) writes_[write.object].push_back(write);
}

void Usefulness::add_roots(const Instruction& instruction) {
  if (isa<ReturnInst>(instruction) && instruction.getFunction() == flow_.request().thunk) mark(instruction);
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Role role = call ? flow_.library().role(*call) : Role::inert;
  if (role != Role::separate && role != Role::message) return;
  for (const Use& argument : call->args()) read_all(*call, *argument);
  if (role == Role::separate && memory_.effects().is_open) use_shared();
}

void Usefulness::mark(const Value& value, bool is_converted) {
  if (!isa<Instruction, Argument>(value) || useful_.contains(&value)) return;
  if ((is_converted ? converted_ : useful_).insert(&value).second) pending_values_.emplace_back(&value, is_converted);
}

void Usefulness::visit(const Value& value, bool is_converted) {
  if (const auto* parameter = dyn_cast<Argument>(&value)) {
    for (const CallBase* call : flow_.callers(*parameter->getParent()))
      mark(*call->getArgOperand(parameter->getArgNo()), is_converted);
    return;
  }
  const auto& instruction = cast<Instruction>(value);
  if (const auto* call = dyn_cast<CallBase>(&instruction)) return visit_call(*call, is_converted);
  if (isa<CmpInst, FPToSIInst, FPToUIInst, GetElementPtrInst, AllocaInst, PtrToIntInst>(instruction)) return;
  if (isa<StoreInst>(instruction)) return mark(*instruction.getOperand(0));
  if (isa<LoadInst, AtomicRMWInst, AtomicCmpXchgInst>(instruction)) {
    const std::int64_t size = isa<LoadInst>(instruction) ? Access(instruction).size : 0;
    if (!is_converted) read(instruction, *instruction.getOperand(0), size);
    if (!isa<LoadInst>(instruction)) mark(*instruction.getOperand(instruction.getNumOperands() - 1), is_converted);
    return;
  }
  for (const Use& operand : drop_begin(instruction.operands(), isa<SelectInst>(instruction) ? 1 : 0))
    mark(*operand, is_converted || isa<SIToFPInst, UIToFPInst>(instruction));
}

void Usefulness::visit_call(const CallBase& call, bool is_converted) {
  const Callee callee = flow_.library().describe(call);
  if (callee.role == Role::body) {
    for (const Instruction* exit : flow_.body(*call.getCalledFunction()))
      if (isa<ReturnInst>(exit)) mark(*exit, is_converted);
  } else if (callee.role == Role::routine) {
    for (const RoutineArray& array : arrays_of(call))
      if (array.kind) read(call, *array.address, 0);
  } else if (callee.role == Role::opaque && !call.getIntrinsicID()) {
    if (!is_converted && !flow_.has_known_targets(call)) visit_opaque(call);
  } else if (is_contained({Role::opaque, Role::elemental, Role::identity, Role::shuffle}, callee.role)) {
    for (const Use& argument : call.args())
      mark(*argument, is_converted || (callee.role == Role::elemental && argument->getType()->isIntegerTy()));
  }
}

/// What comes out of an opaque call may be made of all that it reads.
void Usefulness::visit_opaque(const CallBase& call) {
  const CallEffects effects = flow_.library().describe(call).effects;
  if (effects.fate == Fate::dropped || !opened_.insert(&call).second) return;
  for (const Use& argument : call.args()) {
    if (may_carry_number(*argument)) mark(*argument);
    if (effects.reads == Scope::nothing || !effects.keeps_pointers) continue;
    for (const ObjectId id : memory_.reachable(flow_.targets(*argument)))
      pending_demands_.push_back({id, {Offsets::multiples_of(1), 1, true}});
  }
  if (effects.reads == Scope::everything || effects.reads_text) use_hidden_state();
}

void Usefulness::read(const Instruction& reader, const Value& address, std::int64_t size) {
  const auto declared = isa<LoadInst>(reader) ? Access(reader).declared : std::nullopt;
  for (const Span& span : aliasing_.spans(reader, address, size)) {
    reads_.push_back(span);
    pending_demands_.push_back({span.object, {span.offsets, span.size, declared && is_number(*declared)}});
  }
}

void Usefulness::read_all(const Instruction& reader, const Value& pointers) {
  for (const ObjectId id : memory_.reachable(flow_.targets(pointers))) {
    reads_.push_back({&reader, Span::Where::object, id});
    pending_demands_.push_back({id, {Offsets::multiples_of(1), 1, true}});
  }
}

void Usefulness::add_demand(ObjectId id, const Demand& demand) {
  auto& known = demands_[id];
  const auto includes = [&](const Demand& other) {
    return (demand.is_number || !other.is_number) &&
           (other.offsets.period() == 1 || (other.size >= demand.size && other.offsets.includes(demand.offsets)));
  };
  if (any_of(known, includes)) return;
  const Demand added = known.size() < most_demands ? demand : Demand{Offsets::multiples_of(1), 1, demand.is_number};
  known.push_back(added);
  for (const Span& write : writes_[id]) supply(write, added, true);
  if (memory_[id].is_shared()) use_shared();
}

/// Makes a write useful if it may supply the demanded bytes. A copy passes the demand on to its source.
void Usefulness::supply(const Span& write, const Demand& demand, bool is_same_object) {
  const Instruction& writer = *write.instruction;
  const Object& object = memory_[write.object];
  if (!may_overlap(demand.offsets, demand.size, write.offsets, write.size)) return;
  // A member or an argument that is declared as an integer is not read as a number.
  if (stores_integer(writer) &&
      (!is_same_object || (demand.is_number && (Access(writer).is_member || !object.is_internal()))))
    return;
  const auto* call = dyn_cast<CallBase>(&writer);
  if (!call || flow_.library().role(*call) == Role::routine) return mark(writer);
  if (flow_.library().role(*call) != Role::copy) return visit_opaque(*call);
  const bool is_new = useful_.insert(call).second;
  const auto part = (demand.offsets - write.offsets).within(1 - demand.size, write.size);
  for (const Span& source : aliasing_.spans(*call, *call->getArgOperand(1), write.size)) {
    if (is_new) reads_.push_back(source);
    // A copy between objects of one type moves numbers to numbers.
    const bool is_number = demand.is_number && object.holds_integers && memory_[source.object].holds_integers;
    pending_demands_.push_back({source.object, {source.offsets + part.value_or(Offsets()), demand.size, is_number}});
  }
}

/// Demands all shared memory, because any shared object may be the same bytes as any other.
void Usefulness::use_shared() {
  if (std::exchange(uses_shared_, true)) return;
  for (const ObjectId id : seq<ObjectId>(memory_.size()))
    for (const Span& write : memory_[id].is_shared() ? ArrayRef(writes_[id]) : ArrayRef<Span>())
      supply(write, {Offsets::multiples_of(1), 1, true}, false);
}

/// Opaque code may give back what any earlier call kept or wrote as text, and what lies in shared memory.
void Usefulness::use_hidden_state() {
  if (std::exchange(uses_hidden_state_, true)) return;
  use_shared();
  for (const CallBase* keeper : keepers_) visit_opaque(*keeper);
}

}  // namespace ebb::compiler

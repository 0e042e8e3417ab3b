#include "analysis/aliasing.hpp"

#include <llvm/TargetParser/Triple.h>

#include "ir/compatibility.hpp"
#include "ir/routines.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Scope = CallEffects::Scope;
using Where = Span::Where;

/// Whether each byte of the object keeps one type throughout the call, because a live class object or a variable is
/// there. What a plain pointer leads to is only storage, which the function may use for one type and then for another.
bool has_fixed_types(const Object& object) {
  if (object.home != Home::external || object.layout->has_union || !object.layout->bytes.empty()) return false;
  return object.layout->is_record || (!object.is_borrowed && !object.layout->is_open);
}

bool is_unaliased(const Object& object) {
  const auto* global = dyn_cast_or_null<GlobalVariable>(object.site);
  return global && global->hasAttribute(unaliased_attribute);
}

/// Whether one object is scratch memory, and the other is known to be something else.
bool is_beside_scratch(const Object& scratch, const Object& other) {
  const bool is_unknown = other.home == Home::external && other.reached_from == environment && other.layout->is_open;
  return scratch.is_scratch && !is_unknown;
}

}  // namespace

bool writes_everything(const CallBase& call, const Flow& flow) {
  const Callee callee = flow.library().describe(call);
  return (callee.role == Role::separate || callee.is_opaque()) && callee.effects.writes == Scope::everything &&
         !flow.has_known_targets(call) && !(flow.request().is_on_device() && call.onlyAccessesInaccessibleMemory());
}

SmallSetVector<ObjectId, 8> written_through(const CallBase& call, const Use& argument, const Flow& flow) {
  SmallSetVector<ObjectId, 8> written;
  const Callee callee = flow.library().describe(call);
  const bool is_read_only = argument->getType()->isPointerTy() && call.onlyReadsMemory(argument.getOperandNo());
  if (callee.effects.writes == Scope::nothing || is_read_only) return written;
  for (const Field& field : flow.contents(*argument)) {
    // A function that keeps no pointers follows none, except those to its own strings and handles.
    if (callee.effects.keeps_pointers) insert_all(written, flow.memory().reachable(field.targets));
    for (const Target& target : field.targets) written.insert(target.object);
  }
  written.remove_if([&](ObjectId id) { return is_contained({Home::constant, Home::code}, flow.memory()[id].home); });
  return written;
}

bool may_alias(ObjectId a, ObjectId b, const Flow& flow) {
  const Object& first = flow.memory()[a];
  const Object& second = flow.memory()[b];
  return a == b || (first.is_shared() && second.is_shared() && !(first.is_internal() && second.is_internal()) &&
                    !flow.are_apart(a, b) && !is_unaliased(first) && !is_unaliased(second) &&
                    !is_beside_scratch(first, second) && !is_beside_scratch(second, first));
}

Aliasing::Aliasing(const Flow& flow)
    : flow_(flow),
      library_table_(Triple(flow.request().thunk->getParent()->getTargetTriple())),
      library_(library_table_),
      types_(type_based_aliasing()),
      by_type_(library_) {
  by_type_.addAAResult(types_);
}

SmallVector<Span, 2> Aliasing::spans(const Instruction& instruction, const Value& address, std::int64_t size) const {
  SmallVector<Span, 2> found;
  for (const Target& target : flow_.targets(address))
    found.push_back(size == 0 ? Span{&instruction, Where::object, target.object}
                              : Span{&instruction, Where::object, target.object, target.offsets, size});
  return found;
}

SmallVector<Span, 2> Aliasing::writes(const Instruction& instruction) const {
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    return spans(*store, *store->getPointerOperand(), Access(*store).size);
  if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return spans(instruction, *instruction.getOperand(0), 0);
  SmallVector<Span, 2> found;
  if (const auto* call = dyn_cast<CallBase>(&instruction)) add_call(*call, found);
  return found;
}

void Aliasing::add_call(const CallBase& call, SmallVectorImpl<Span>& found) const {
  const Callee callee = flow_.library().describe(call);
  const auto add = [&](const Value& address, std::int64_t size) { append_range(found, spans(call, address, size)); };
  const auto add_objects = [&](ArrayRef<ObjectId> objects) {
    for (const ObjectId id : objects) found.push_back({&call, Where::object, id});
  };
  if (callee.role == Role::copy || callee.role == Role::fill) return add(*call.getArgOperand(0), length_of(call));
  if (callee.role == Role::deallocate || call.isLifetimeStartOrEnd()) return add(*released_address(call), 0);
  for (const RoutineArray& array : callee.role == Role::routine ? arrays_of(call) : RoutineArrays())
    if (array.is_written) add(*array.address, 0);
  if (callee.message && callee.message->received) add(*call.getArgOperand(callee.message->received->address), 0);
  if (callee.role == Role::separate)
    for (const auto [index, parameter] : enumerate(callee.interface->parameters))
      if (parameter.writes != Interface::Writes::nothing)
        add_objects(flow_.memory().reachable(flow_.targets(*call.getArgOperand(index + 1))).getArrayRef());
  // A library frees an argument's counted memory only if the function gives that argument other memory.
  const bool may_free = callee.effects.may_free && flow_.memory().effects().reshaped != 0;
  if (writes_everything(call, flow_) || may_free || (callee.message && callee.message->starts))
    found.push_back({&call, Where::shared});
  if (!(callee.is_opaque() || callee.role == Role::elemental || callee.writes_links) || call.onlyReadsMemory() ||
      callee.effects.writes == Scope::nothing || flow_.has_known_targets(call))
    return;
  if (!callee.is_of_arena) found.push_back({&call, Where::library_state});
  for (const Use& argument : call.args())
    if (callee.effects.writes_numbers) add_objects(written_through(call, argument, flow_).getArrayRef());
}

bool Aliasing::is_library_state(const Span& read) const {
  const Object& object = flow_.memory()[read.object];
  if (!object.is_shared() || !isa<LoadInst>(read.instruction) || !read.instruction->getType()->isIntegerTy())
    return false;
  const auto* global = dyn_cast_or_null<GlobalVariable>(object.site);
  return read.size == 1 || (object.reached_from == environment && (global ? global->isDeclaration() : !object.site) &&
                            read.size == sizeof(int));
}

bool Aliasing::differ_in_type(const Instruction& read, const Instruction& write) {
  return isa<LoadInst>(read) && isa<StoreInst>(write) &&
         by_type_.isNoAlias(MemoryLocation::get(&read), MemoryLocation::get(&write));
}

bool Aliasing::may_change(const Span& write, const Span& read) {
  const Object& object = flow_.memory()[read.object];
  if (write.where == Where::shared) return object.is_shared();
  if (write.where == Where::external) return object.home == Home::external;
  if (write.where == Where::library_state) return is_library_state(read);
  if (!may_alias(write.object, read.object, flow_)) return false;
  if (write.object == read.object && object.home != Home::external)
    return may_overlap(read.offsets, read.size, write.offsets, write.size);
  const bool is_typed = has_fixed_types(object) || has_fixed_types(flow_.memory()[write.object]);
  return !is_typed || !differ_in_type(*read.instruction, *write.instruction);
}

}  // namespace ebb::compiler

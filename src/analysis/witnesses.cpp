#include "analysis/witnesses.hpp"

#include "analysis/aliasing.hpp"

using namespace llvm;

namespace ebb::compiler {

Witnesses::Witnesses(const Flow& flow, const Escapes& escapes) : flow_(flow), escapes_(escapes) {
  if (!escapes.has_writers() || !can_see(*flow.request().thunk->getEntryBlock().getTerminator())) return;
  flow.for_each_instruction(
      [&](const Instruction& read) { sees_raw_reads_ |= reads_outside(read) && !read.getType()->isFPOrFPVectorTy(); });
  const Aftermath after_access(flow, [&](const Instruction& any) { return reads_outside(any) || writes_outside(any); });
  const Aftermath after_write(flow, [&](const Instruction& any) { return writes_outside(any); });
  // A writer matters if it may change what the function has seen, or knows a number that it could put anywhere.
  const Aftermath after_writer(flow, [&](const Instruction& any) {
    return escapes.is_writer(any) && (after_access.cause(any) || escapes.is_informed(any));
  });
  flow.for_each_instruction([&](const Instruction& instruction) {
    sees_reads_ |= reads_outside(instruction) && after_writer.cause(instruction);
    sees_writes_ |= sees_reads_ || (escapes.is_writer(instruction) && after_write.cause(instruction));
  });
}

bool Witnesses::can_see(const Instruction& instruction) const {
  const Request& request = flow_.request();
  return !request.is_on_device() && !request.is_text && !request.is_nested &&
         !flow_.in_regions().contains(instruction.getFunction());
}

bool Witnesses::is_outside(const Value& address) const {
  return any_of(flow_.targets(address), [&](const Target& target) {
    const Object& object = flow_.memory()[target.object];
    return object.home == Home::external && flow_.memory().is_within_reach(object);
  });
}

Origins Witnesses::input_at(const Value& address) const {
  Origins origins = 0;
  for (const Target& target : flow_.targets(address)) origins |= flow_.memory()[target.object].reached_from;
  if (!has_single_bit(origins) || (origins & argument_origins & ~flow_.memory().effects().written) == 0) return 0;
  const Request::Argument& argument = flow_.request().arguments[countr_zero(origins) - 1];
  const bool is_one_array = argument.is_pointer && all_of(flow_.targets(address), [&](const Target& target) {
                              return flow_.memory()[target.object].layout == argument.layout->members.front().pointee;
                            });
  return argument.is_read_only || is_one_array ? origins : 0;
}

bool Witnesses::reads_outside(const Instruction& instruction) const {
  if (const auto* load = dyn_cast<LoadInst>(&instruction))
    return (load->getType()->isFPOrFPVectorTy() || flow_.contents(*load).find_number()) &&
           is_outside(*load->getPointerOperand());
  return isa<MemTransferInst>(instruction) && is_outside(*instruction.getOperand(1));
}

bool Witnesses::writes_outside(const Instruction& instruction) const {
  // Memory that the function allocates may be read through a pointer from outside once it is shared.
  const auto is_reached = [&](const Value& address, bool is_typed) {
    return any_of(flow_.targets(address), [&](const Target& target) {
      const Object& object = flow_.memory()[target.object];
      return flow_.memory().is_within_reach(object) &&
             !(is_typed && (!object.layout || (!object.layout->is_open && !object.layout->has_union)));
    });
  };
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) {
    const Access access(*store);
    return is_reached(*store->getPointerOperand(),
                      !sees_raw_reads_ && (access.is_integer || access.element == Kind::pointer));
  }
  if (const auto* call = dyn_cast<CallBase>(&instruction); call && flow_.library().describe(*call).is_calloc())
    return is_reached(*call, false);
  return (isa<MemIntrinsic>(instruction) || is_atomic_sum(instruction)) &&
         is_reached(*instruction.getOperand(0), false);
}

const Value& Witnesses::address_of(const Instruction& instruction, bool writes) {
  if (const Value* address = getLoadStorePointerOperand(&instruction)) return *address;
  const bool allocates = isa<CallBase>(instruction) && !isa<MemIntrinsic>(instruction);
  if (allocates) return instruction;
  return *instruction.getOperand(writes ? 0 : 1);
}

bool Witnesses::looks_away_at(const Instruction& instruction) const {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (!call) return false;
  const Callee callee = flow_.library().describe(*call);
  if (callee.role == Role::body) return flow_.in_regions().contains(call->getCalledFunction());
  if (callee.role == Role::separate || (callee.role == Role::message && flow_.messages().contains(call))) return true;
  const auto is_reached = [&](ObjectId id) { return flow_.memory().is_within_reach(flow_.memory()[id]); };
  const auto is_filled = [&](const Use& argument) {
    return any_of(written_through(*call, argument, flow_), is_reached);
  };
  return (callee.is_opaque() || callee.role == Role::elemental) && callee.effects.writes_numbers &&
         !escapes_.is_writer(*call) && !flow_.has_known_targets(*call) && any_of(call->args(), is_filled);
}

bool Witnesses::is_told_of(const Instruction& instruction) const {
  return sees_writes_ && can_see(instruction) &&
         (escapes_.is_writer(instruction) || sees_write(instruction) || sees_read(instruction) ||
          looks_away_at(instruction));
}

}  // namespace ebb::compiler

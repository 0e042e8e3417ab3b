#include "analysis/single_objects.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether an instruction may touch bytes of an object's neighbours in an array.
bool may_leave(const Instruction& instruction, ObjectId id, const Flow& flow) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Role role = call ? flow.library().role(*call) : Role::inert;
  std::int64_t bytes = role == Role::routine ? Offsets::endless : 1;
  if (role == Role::copy || role == Role::fill) bytes = length_of(*call);
  const std::int64_t size = flow.memory()[id].layout->size;
  const auto is_outside = [&](const Target& target) {
    const Offsets& offsets = target.offsets;
    return target.object == id && (offsets.period() != 0 || offsets.first() < 0 || offsets.last() + bytes > size);
  };
  if (const Value* address = getLoadStorePointerOperand(&instruction))
    return any_of(flow.targets(*address), is_outside);
  if (isa<AtomicRMWInst>(instruction)) return any_of(flow.targets(*instruction.getOperand(0)), is_outside);
  return call && role != Role::body && any_of(call->args(), [&](const Use& argument) {
           return argument->getType()->isPointerTy() && any_of(flow.targets(*argument), is_outside);
         });
}

bool is_single(ObjectId id, const Flow& flow) {
  const Object& object = flow.memory()[id];
  bool stays = object.layout && !object.layout->is_open && !object.is_exposed;
  flow.for_each_instruction(
      [&](const Instruction& instruction) { stays = stays && !may_leave(instruction, id, flow); });
  return stays;
}

}  // namespace

ArgumentSet find_single_objects(const Flow& flow) {
  ArgumentSet single = 0;
  for (const auto [index, argument] : enumerate(flow.request().arguments)) {
    if (!argument.is_pointer) continue;
    const Object& holder = flow.memory()[flow.targets(*flow.request().thunk->getArg(index + 1)).begin()->object];
    const bool stays = all_of(holder.cells, [&](const Cell& cell) {
      return all_of(cell.targets, [&](const Target& target) { return is_single(target.object, flow); });
    });
    single |= ArgumentSet{stays} << index;
  }
  return single;
}

ArgumentSet find_lone_argument(const Activity& activity) {
  const Flow& flow = activity.flow();
  const Origins origin = activity.paired();
  const Request& request = flow.request();
  bool is_alone = has_single_bit(origin) && (flow.memory().effects().written & origin) == 0 &&
                  request.mode == Mode::gradient && request.width == 1 && flow.active_separate_calls().empty() &&
                  flow.messages().empty();
  flow.for_each_instruction([&](const Instruction& instruction) {
    for (const Activity::Traffic& access : activity.traffic(instruction))
      for (const Target& target : access.has_numbers ? flow.targets(*access.address) : Targets()) {
        const Object& object = flow.memory()[target.object];
        is_alone &= !activity.reach(Targets(target.object)).looks_up ||
                    (object.home == Home::external && object.reached_from == origin);
      }
  });
  return is_alone ? arguments_in(origin) : 0;
}

}  // namespace ebb::compiler

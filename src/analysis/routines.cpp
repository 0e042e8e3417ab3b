#include "analysis/routines.hpp"

#include "analysis/member_arrays.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Returns the places of all the entries of an array that begins at `start`.
Targets entries_from(const Targets& start, Kind kind, const Memory& memory) {
  Targets entries;
  for (const Target& target : start)
    entries.merge(Targets(target.object, within_member(memory[target.object], target.offsets,
                                                       Offsets::multiples_of(stride_of(kind)), kind)));
  return entries;
}

/// Whether the array needs plain loads and stores. Only those are reported to the witness, and checked for the bits of
/// numbers.
bool needs_accesses(const RoutineArray& array, const Activity& activity) {
  const Memory& memory = activity.flow().memory();
  return any_of(activity.flow().targets(*array.address), [&](const Target& target) {
    const Object& object = memory[target.object];
    return (activity.escapes().has_writers() && memory.is_within_reach(object)) ||
           any_of(object.cells, [](const Cell& cell) { return cell.kind == Kind::bits; });
  });
}

}  // namespace

void transfer_routine(const CallBase& call, const Flow& flow, Memory& memory) {
  const RoutineArrays arrays = arrays_of(call);
  Origins origins = 0;
  for (const RoutineArray& array : arrays)
    if (array.kind)
      for (const Field& field :
           memory.load(entries_from(flow.targets(*array.address), *array.kind, memory), Access(call, *array.kind)))
        origins |= field.origins;
  for (const RoutineArray& array : arrays) {
    const Targets& start = flow.targets(*array.address);
    if (!array.is_written) continue;
    if (!array.kind) {
      memory.overwrite(start, 0, false);
      for (const Target& target : start) memory.note_integers(target.object);
      continue;
    }
    Contents written;
    if (origins != 0) written.add(0, {*array.kind, {}, origins});
    memory.store(entries_from(start, *array.kind, memory), Access(call, *array.kind), written);
  }
}

bool can_call_routines(const Request& request) {
  return request.carried == Carried::number && !request.is_nested && !request.is_text;
}

SmallVector<CallBase*> routines_to_open(const Activity& activity) {
  const Flow& flow = activity.flow();
  SmallVector<CallBase*> found;
  for (const Function* function : flow.functions())
    for (Instruction* instruction : flow.body(*function)) {
      auto* call = dyn_cast<CallBase>(instruction);
      if (!call || flow.library().role(*call) != Role::routine) continue;
      const bool is_active = !activity.traffic(*call).empty();
      // The threads of a region add to private copies of shared adjoints, one access at a time.
      if ((is_active && !can_call_routines(flow.request())) || flow.request().is_text ||
          flow.in_regions().contains(function) ||
          any_of(arrays_of(*call), [&](const RoutineArray& array) { return needs_accesses(array, activity); }))
        found.push_back(call);
    }
  return found;
}

}  // namespace ebb::compiler

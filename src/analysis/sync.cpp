#include "analysis/sync.hpp"

#include "analysis/aliasing.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool may_order_threads(const Instruction& instruction) {
  if (const auto* load = dyn_cast<LoadInst>(&instruction))  // a static variable's guard orders nothing of the program's
    return isAcquireOrStronger(load->getOrdering()) && !load->getPointerOperand()->getName().starts_with("_ZGV");
  if (const auto* store = dyn_cast<StoreInst>(&instruction)) return isReleaseOrStronger(store->getOrdering());
  if (const auto* update = dyn_cast<AtomicRMWInst>(&instruction)) return isStrongerThanMonotonic(update->getOrdering());
  if (const auto* exchange = dyn_cast<AtomicCmpXchgInst>(&instruction))
    return isStrongerThanMonotonic(exchange->getSuccessOrdering());
  return isa<FenceInst>(instruction);
}

}  // namespace

Sync sync_of(const Instruction& instruction, const Flow& flow) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (flow.request().is_on_device()) return call ? flow.library().describe(*call).sync : Sync::none;
  if (!flow.has_teams()) return Sync::none;
  if (const Sync known = call ? flow.library().describe(*call).sync : Sync::none; known != Sync::none) return known;
  const bool is_hidden =
      call ? writes_everything(*call, flow) || flow.messages().contains(call) : may_order_threads(instruction);
  return is_hidden && flow.in_regions().contains(instruction.getFunction()) ? Sync::hidden : Sync::none;
}

SmallVector<Instruction*> active_atomics(const Activity& activity, ArrayRef<Refusal> refusals,
                                         function_ref<bool(const Instruction&)> filter) {
  const auto is_active = [&](const Instruction& atomic) {
    return any_of(activity.traffic(atomic), [](const Activity::Traffic& access) { return access.has_numbers; }) ||
           any_of(refusals, [&](const Refusal& refusal) { return refusal.instruction == &atomic; });
  };
  SmallVector<Instruction*> found;
  for (const Function* function : activity.flow().functions())
    for (Instruction* instruction : activity.flow().body(*function))
      if (instruction->isAtomic() && !isa<FenceInst>(instruction) && filter(*instruction) && is_active(*instruction))
        found.push_back(instruction);
  return found;
}

}  // namespace ebb::compiler

#include "parallel/sharing.hpp"

#include <llvm/Support/Path.h>

#include "analysis/refuser.hpp"
#include "parallel/openmp.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Without OpenMP, a dispatch that Ebb accepts has only one thread.
bool is_kokkos(const Instruction& instruction) {
  const auto places = places_of(instruction);
  return any_of(places, [](const Place& place) { return sys::path::filename(place.file).starts_with("Kokkos_"); });
}

struct ThreadChecker : Refuser {
  ThreadChecker(const Flow& flow, std::vector<Refusal>& refusals) : Refuser(flow, refusals) {}

  void run() {
    SmallPtrSet<const DILocation*, 4> constructs;  // one may make several calls
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call && flow_.library().describe(*call).sync == Sync::unsupported &&
          constructs.insert(call->getDebugLoc().get()).second)
        refuse(*call, "cannot differentiate this OpenMP construct (" + call->getCalledOperand()->getName().str() + ")",
               "use those that docs/openmp.md lists, or move it to a function marked EBB_CONSTANT");
      if (flow_.messages().contains(call) && flow_.in_regions().contains(call->getFunction()))
        refuse(*call, "cannot differentiate a call of MPI inside a parallel region", "communicate between the regions");
    });
  }
};

}  // namespace

Sharing::Sharing(const Activity& activity) : activity_(activity), shared_(activity.flow().memory().size()) {
  const Flow& flow = activity.flow();
  if (flow.request().is_on_device()) grid_.emplace(activity);
  for (const ObjectId id : seq<ObjectId>(shared_.size()))
    shared_[id] = flow.is_given_to_threads(id) || flow.memory()[id].is_shared() || !flow.memory()[id].is_internal();
  // Sums to a thread's own object go to the mirror too, if their pointer may lead to a shared one.
  for (BitVector before; before != shared_;) {
    before = shared_;
    for (const Function* function : flow.in_regions())
      for (const Instruction* instruction : flow.body(*function))
        for (const Activity::Traffic& access : activity.traffic(*instruction))
          if (const Targets& targets = flow.targets(*access.address);
              !access.writes && access.has_numbers && is_shared(targets))
            for (const Target& target : targets) shared_.set(target.object);
  }
  for (const Function* function : flow.in_regions())
    takes_turns_ |=
        any_of(flow.body(*function), [&](const Instruction* instruction) { return needs_turns(*instruction); });
}

Contention Sharing::contention(const Instruction& access, const Value& address) const {
  if (grid_) return grid_->contention(access, address);
  const Flow& flow = activity_.flow();
  return !takes_turns_ && flow.in_regions().contains(access.getFunction()) && is_shared(flow.targets(address))
             ? Contention::team
             : Contention::none;
}

bool Sharing::is_shared(const Targets& address) const {
  return address.empty() || any_of(address, [&](const Target& target) { return shared_[target.object]; });
}

bool Sharing::needs_turns(const Instruction& instruction) const {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (activity_.flow().active_foreign_calls().contains(call)) return true;
  return any_of(activity_.traffic(instruction), [&](const Activity::Traffic& access) {
    if (access.writes || !access.has_numbers || !is_shared(activity_.flow().targets(*access.address))) return false;
    const auto is_extended = [](const Slot& slot) { return slot.kind == Kind::extended_precision; };
    if (!call) return any_of(activity_.slots(instruction), is_extended);
    const CopyPlan plan = activity_.plan(*call);
    return !isa<Constant>(call->getArgOperand(2)) || !plan.is_short() || any_of(plan.entries, is_extended);
  });
}

bool is_atomic_sum(const Instruction& instruction) {
  const auto* update = dyn_cast<AtomicRMWInst>(&instruction);
  return update && update->use_empty() &&
         is_contained({AtomicRMWInst::FAdd, AtomicRMWInst::FSub}, update->getOperation()) &&
         (update->getType()->isFloatTy() || update->getType()->isDoubleTy());
}

SmallVector<Instruction*> atomics_to_lock(const Activity& activity, ArrayRef<Refusal> refusals) {
  const Flow& flow = activity.flow();
  SmallVector<Instruction*> found;
  if (flow.request().is_on_device()) return found;
  bool needs_order = false;
  for (const Function* function : flow.functions())
    for (Instruction* instruction : flow.body(*function)) {
      if (const auto* call = dyn_cast<CallBase>(instruction)) needs_order |= is_lock_around(*call);
      if (!instruction->isAtomic() || isa<FenceInst>(instruction) || !(flow.uses_openmp() || is_kokkos(*instruction)))
        continue;
      const bool is_active =
          any_of(activity.traffic(*instruction), [](const Activity::Traffic& access) { return access.has_numbers; }) ||
          any_of(refusals, [&](const Refusal& refusal) { return refusal.instruction == instruction; });
      if (is_active) found.push_back(instruction);
      needs_order |= is_active && !is_atomic_sum(*instruction);
    }
  if (!needs_order) found.clear();
  return found;
}

void check_threads(const Flow& flow, std::vector<Refusal>& refusals) { ThreadChecker(flow, refusals).run(); }

}  // namespace ebb::compiler

#include "extensions/openmp/sharing.hpp"

#include "extensions/openmp/barriers.hpp"

using namespace llvm;

namespace ebb::compiler {

Sharing::Sharing(const Activity& activity) : activity_(activity), shared_(activity.flow().memory().size()) {
  const Flow& flow = activity.flow();
  for (const ObjectId id : seq<ObjectId>(shared_.size()))
    shared_[id] = flow.is_given_to_threads(id) || flow.memory()[id].is_shared() || !flow.memory()[id].is_internal();
  // Sums to a thread's own object also go to the private adjoint buffer, if their pointer may lead to a shared object.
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
    is_serial_ |=
        any_of(flow.body(*function), [&](const Instruction* instruction) { return must_be_serial(*instruction); });
}

Contention Sharing::contention(const Instruction& access, const Value& address) const {
  const Flow& flow = activity_.flow();
  return !is_serial_ && flow.in_regions().contains(access.getFunction()) && is_shared(flow.targets(address))
             ? Contention::team
             : Contention::none;
}

bool Sharing::is_shared(const Targets& address) const {
  return address.empty() || any_of(address, [&](const Target& target) { return shared_[target.object]; });
}

bool Sharing::must_be_serial(const Instruction& instruction) const {
  const auto* call = dyn_cast<CallBase>(&instruction);
  if (activity_.flow().active_separate_calls().contains(call) || activity_.flow().messages().contains(call))
    return true;
  return any_of(activity_.traffic(instruction), [&](const Activity::Traffic& access) {
    if (access.writes || !access.has_numbers || !is_shared(activity_.flow().targets(*access.address))) return false;
    const auto is_extended = [](const Slot& slot) { return slot.kind == Kind::extended_precision; };
    if (!call) return any_of(activity_.slots(instruction), is_extended);
    const CopyPlan plan = activity_.plan(*call);
    return !isa<Constant>(call->getArgOperand(2)) || !plan.is_short() || any_of(plan.entries, is_extended);
  });
}

bool Sharing::linearize_sync(const Instruction& original, Instruction& clone, Value& arena,
                             IRBuilderBase& builder) const {
  linearize_team_sync(original, clone, arena, activity_.flow(), builder);
  return false;
}

void Sharing::finish_forward(ArrayRef<Function*> functions) {
  for (Function* function : functions)
    if (activity_.flow().request().carried == Carried::pattern && function->hasFnAttribute(region_attribute) &&
        runner_of(*function).empty())
      function->addFnAttr(half_attribute, "pattern");
}

}  // namespace ebb::compiler

#include "extensions/openmp/sharing.hpp"

#include "extensions/openmp/barriers.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

namespace {

/// Whether a load is followed by a store to the same place, with nothing between them that could synchronise. Another
/// thread that read that place meanwhile would race with the store.
bool is_updated(const Instruction& load, const Library& library) {
  constexpr unsigned furthest = 64;
  if (!isa<LoadInst>(load) || load.isAtomic()) return false;
  const Instruction* next = load.getNextNode();
  for (unsigned distance = 0; next && distance < furthest; next = next->getNextNode(), ++distance) {
    const auto* call = dyn_cast<CallBase>(next);
    if (next->isAtomic() || (call && !is_contained({Role::elemental, Role::inert}, library.role(*call)))) return false;
    if (isa<StoreInst>(next) && next->getOperand(1) == load.getOperand(0) && getLoadStoreType(next) == load.getType())
      return true;
  }
  return false;
}

}  // namespace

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
  for (const Function* function : flow.in_regions())
    if (function->hasFnAttribute(region_attribute)) find_sums(*function);
}

/// All the objects that outside code can reach form one class.
ObjectId Sharing::alias_class(const Target& target) const {
  const Object& object = activity_.flow().memory()[target.object];
  return object.is_internal() && !object.is_shared() ? target.object : shared_.size();
}

void Sharing::find_sums(const Function& region) {
  const Flow& flow = activity_.flow();
  BitVector summed(shared_.size() + 1);
  SetVector<const Function*> functions;
  functions.insert(&region);
  for (std::size_t next = 0; next < functions.size(); ++next)
    for (const Instruction* instruction : flow.body(*functions[next])) {
      const auto* call = dyn_cast<CallBase>(instruction);
      if (call && flow.library().role(*call) == Role::body) functions.insert(call->getCalledFunction());
      for (const Activity::Traffic& access : activity_.traffic(*instruction)) {
        if (access.writes || !access.has_numbers || is_updated(*instruction, flow.library())) continue;
        if (flow.targets(*access.address).empty()) summed.set();
        for (const Target& target : flow.targets(*access.address)) summed.set(alias_class(target));
      }
    }
  for (const Function* function : functions) summed_[function] |= summed;
}

Contention Sharing::contention(const Instruction& access, const Value& address) const {
  const Targets& targets = activity_.flow().targets(address);
  const auto summed = summed_.find(access.getFunction());
  if (is_serial_ || summed == summed_.end() || !is_shared(targets) || is_updated(access, activity_.flow().library()))
    return Contention::none;
  const auto is_summed = [&](const Target& target) { return summed->second[alias_class(target)]; };
  return targets.empty() || any_of(targets, is_summed) ? Contention::team : Contention::none;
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

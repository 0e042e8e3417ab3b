#include "analysis/contexts.hpp"

#include <set>

using namespace llvm;

namespace ebb::compiler {
namespace {

using Functions = SmallSetVector<const Function*, 8>;

/// Returns the function, followed by the functions that are mutually recursive with it.
SmallVector<Function*> cycle_of(Function& function, const Flow& flow) {
  Functions callers;
  callers.insert(&function);
  for (std::size_t next = 0; next < callers.size(); ++next)
    for (const CallBase* call : flow.callers(*callers[next])) callers.insert(call->getFunction());
  SmallSetVector<Function*, 8> cycle;
  cycle.insert(&function);
  for (std::size_t next = 0; next < cycle.size(); ++next)
    for (const Instruction* instruction : flow.body(*cycle[next]))
      if (const auto* call = dyn_cast<CallBase>(instruction); call && callers.contains(call->getCalledFunction()))
        cycle.insert(call->getCalledFunction());
  return to_vector_of<Function*>(cycle);
}

std::vector<bool> active_arguments(const CallBase& call, const Flow& flow) {
  const auto is_active = [&](const Field& field) {
    return field.kind != Kind::pointer ||
           any_of(flow.memory().reachable(field.targets), [&](ObjectId id) { return flow.memory().origins(id) != 0; });
  };
  std::vector<bool> active;
  for (const Use& argument : call.args()) active.push_back(any_of(flow.contents(*argument), is_active));
  return active;
}

/// Whether a parameter seems to point to members of an object that no caller passes, in an object that holds pointers.
bool blurs_members(const Argument& parameter, const Target& seen, const Flow& flow) {
  const auto is_pointer = [](const Cell& cell) { return cell.kind == Kind::pointer; };
  if (seen.offsets.is_exact() || none_of(flow.memory()[seen.object].cells, is_pointer)) return false;
  std::set<std::int64_t> passed;
  for (const CallBase* call : flow.callers(*parameter.getParent()))
    for (const Target& target : flow.targets(*call->getArgOperand(parameter.getArgNo())))
      if (target.object == seen.object && target.offsets.is_exact()) passed.insert(target.offsets.first());
  if (passed.size() < 2) return false;
  return seen.offsets.period() != 0 ||
         (seen.offsets.last() - seen.offsets.first()) / seen.offsets.step() >= std::ssize(passed);
}

/// Returns the number and the offset of each argument of the call that points to a member which its callee blurs.
std::set<std::pair<unsigned, std::int64_t>> blurred_members(const CallBase& call, const Flow& flow) {
  std::set<std::pair<unsigned, std::int64_t>> members;
  for (const Argument& parameter : call.getCalledFunction()->args())
    for (const Target& seen : flow.targets(parameter))
      for (const Target& target : flow.targets(*call.getArgOperand(parameter.getArgNo())))
        if (target.object == seen.object && target.offsets.is_exact() && blurs_members(parameter, seen, flow))
          members.emplace(parameter.getArgNo(), target.offsets.first());
  return members;
}

/// Groups the calls of each function by their keys.
template <class Key>
std::vector<CallingContext> find_contexts(const Flow& flow, Key (&key_of)(const CallBase&, const Flow&)) {
  std::vector<CallingContext> found;
  const auto is_region = [](const Function* function) { return function->hasFnAttribute(region_attribute); };
  for (Function* function : flow.functions()) {
    if (flow.callers(*function).size() < 2) continue;
    const SmallVector<Function*> cycle = cycle_of(*function, flow);
    if (any_of(cycle, is_region)) continue;
    std::map<Key, SmallVector<CallBase*>> contexts;
    for (const CallBase* call : flow.callers(*function))
      if (!is_contained(cycle, call->getFunction()))
        contexts[key_of(*call, flow)].push_back(const_cast<CallBase*>(call));
    for (const auto& context : drop_begin(contexts, contexts.empty() ? 0 : 1)) found.push_back({context.second, cycle});
  }
  return found;
}

}  // namespace

std::vector<CallingContext> find_mixed_contexts(const Flow& flow) { return find_contexts(flow, active_arguments); }

std::vector<CallingContext> find_mixed_members(const Flow& flow) { return find_contexts(flow, blurred_members); }

}  // namespace ebb::compiler

#include "analysis/contexts.hpp"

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

}  // namespace

std::vector<CallingContext> find_mixed_contexts(const Flow& flow) {
  std::vector<CallingContext> found;
  const auto is_region = [](const Function* function) { return function->hasFnAttribute(region_attribute); };
  for (Function* function : flow.functions()) {
    if (flow.callers(*function).size() < 2) continue;
    const SmallVector<Function*> cycle = cycle_of(*function, flow);
    if (any_of(cycle, is_region)) continue;
    std::map<std::vector<bool>, SmallVector<CallBase*>> contexts;
    for (const CallBase* call : flow.callers(*function))
      if (!is_contained(cycle, call->getFunction()))
        contexts[active_arguments(*call, flow)].push_back(const_cast<CallBase*>(call));
    for (const auto& context : drop_begin(contexts, contexts.empty() ? 0 : 1)) found.push_back({context.second, cycle});
  }
  return found;
}

}  // namespace ebb::compiler

#include "analysis/aftermath.hpp"

using namespace llvm;

namespace ebb::compiler {

Aftermath::Aftermath(const Flow& flow, function_ref<bool(const Instruction&)> is_event) : flow_(flow) {
  // What follows a call also follows each event in the callee.
  SmallVector<std::pair<const Instruction*, const Instruction*>> starts;
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (is_event(instruction)) starts.emplace_back(&instruction, &instruction);
  });
  DenseSet<const Function*> holders;
  for (std::size_t next = 0; next < starts.size(); ++next) {
    const auto [start, event] = starts[next];
    spread(*start, *event);
    const Function* function = start->getFunction();
    if (!holders.insert(function).second) continue;
    // Another thread of the team may be anywhere in the region.
    if (function->hasFnAttribute(region_attribute)) cover(*function, *event);
    for (const CallBase* call : flow.callers(*function)) starts.emplace_back(call, event);
  }
}

const Function* Aftermath::callee_of(const Instruction& instruction) const {
  const auto* call = dyn_cast<CallBase>(&instruction);
  const Function* callee = call ? call->getCalledFunction() : nullptr;
  return callee && flow_.reaches(*callee) ? callee : nullptr;
}

/// Marks all that follows `from` in its function, with the callees.
void Aftermath::spread(const Instruction& from, const Instruction& event) {
  for (SmallVector<const Instruction*> pending{&from}; !pending.empty();) {
    const Instruction* last = pending.pop_back_val();
    const auto reach = [&](const Instruction& next) {
      if (!causes_.try_emplace(&next, &event).second) return;
      if (const Function* callee = callee_of(next)) cover(*callee, event);
      pending.push_back(&next);
    };
    if (!last->isTerminator()) reach(*last->getNextNode());
    for (unsigned edge = 0; last->isTerminator() && edge < last->getNumSuccessors(); ++edge)
      reach(last->getSuccessor(edge)->front());
  }
}

/// Marks the whole of a function, with its callees.
void Aftermath::cover(const Function& function, const Instruction& event) {
  for (SmallVector<const Function*> pending{&function}; !pending.empty();) {
    const Function* next = pending.pop_back_val();
    if (!covered_.insert(next).second) continue;
    for (const Instruction* instruction : flow_.body(*next)) {
      causes_.try_emplace(instruction, &event);
      if (const Function* callee = callee_of(*instruction)) pending.push_back(callee);
    }
  }
}

}  // namespace ebb::compiler

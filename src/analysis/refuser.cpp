#include "analysis/refuser.hpp"

#include <llvm/ADT/bit.h>

using namespace llvm;

namespace ebb::compiler {

void Refuser::refuse(const Instruction& at, const std::string& problem, StringRef remedy, StringRef subject,
                     Groups origins) {
  if (!refused_.insert(&at).second) return;
  Refusal refusal{problem, "", remedy.str(), places_of(at), &flow_.request(), &at};
  const auto index = static_cast<std::size_t>(countr_zero(origins >> 1));
  if (index < flow_.request().arguments.size()) {
    refusal.detail = subject.str() + " depends on '" + flow_.request().arguments[index].name + "'";
  } else if (origins != 0) {
    refusal.detail = subject.str() + " depends on an argument";
  }
  // The first caller of a function was reached before it, so this ends at the thunk.
  for (const Function* function = at.getFunction(); function != flow_.request().thunk;
       function = flow_.callers(*function).front()->getFunction())
    append_range(refusal.places, places_of(*flow_.callers(*function).front()));
  refusals_.push_back(std::move(refusal));
}

Groups Refuser::numbers_behind(const Value& value, bool transitively, bool* reaches_code) const {
  SmallSetVector<ObjectId, 8> reached;
  for (const Lane& lane : flow_.contents(value))
    for (const Target& target : lane.targets) reached.insert(target.object);
  Groups origins = 0;
  for (std::size_t next = 0; next < reached.size(); ++next) {
    const Object& object = memory_[reached[next]];
    if (reaches_code) *reaches_code |= object.home == Home::code;
    if (object.received_number && !object.is_internal()) origins |= object.groups | environment;
    for (const Cell& cell : object.cells) {
      if (is_number(cell.kind) && (!cell.is_declared || (object.groups & memory_.effects().named) != 0))
        origins |= cell.origins;
      for (const Target& target : transitively ? cell.targets : Targets()) reached.insert(target.object);
    }
  }
  return origins;
}

}  // namespace ebb::compiler

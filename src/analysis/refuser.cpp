#include "analysis/refuser.hpp"

#include <llvm/ADT/bit.h>

#include <cassert>

#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {

void Refuser::refuse(const Instruction& at, const std::string& problem, StringRef remedy, StringRef subject,
                     Origins origins) {
  if (!refused_.insert(&at).second) return;
  assert(flow_.reaches(*at.getFunction()) && "a refusal lists the calls that lead from the thunk to its instruction");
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

Origins Refuser::numbers_behind(const Value& value) const {
  SmallSetVector<ObjectId, 8> reached;
  for (const Field& field : flow_.contents(value)) insert_all(reached, memory_.reachable(field.targets));
  Origins origins = 0;
  for (const ObjectId id : reached) origins |= memory_.origins(id);
  return origins;
}

}  // namespace ebb::compiler

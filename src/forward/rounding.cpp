#include "forward/rounding.hpp"

#include "ir/operations.hpp"
#include "ir/refusal.hpp"
#include "ir/remarks.hpp"
#include "prepare/stored_numbers.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

bool is_returned(const Instruction& original, const Flow& flow) {
  return original.getFunction() == flow.request().thunk && any_of(original.users(), IsaPred<ReturnInst>);
}

/// The variable's name and the source position to which a rounding error is charged.
using Account = std::pair<StringRef, std::string>;

Account account_of(const DILocalVariable& variable) {
  return {variable.getName(), short_text({path_of(*variable.getScope()), variable.getLine()})};
}

Account account_of(const StoreInst& store, const Flow& flow) {
  const DILocalVariable* variable = variable_behind(*store.getPointerOperand(), flow.library().program());
  return variable ? account_of(*variable) : Account("(memory)", flow.place_of(store));
}

/// A number is charged where it is computed, because the optimiser may forward it past a store to its readers. Phis are
/// not watched, so the operands of a phi are charged in its place.
std::optional<Account> account_of_result(const Instruction& original, const Flow& flow) {
  SmallSetVector<const Value*, 4> copies;
  copies.insert(&original);
  for (std::size_t next = 0; next < copies.size(); ++next)
    for (const User* user : copies[next]->users())
      if (isa<PHINode>(user)) copies.insert(user);
  for (const Value* copy : copies) {
    if (const DILocalVariable* variable = variable_of(*copy, flow.library().program())) return account_of(*variable);
    for (const User* user : copy->users())
      if (const auto* store = dyn_cast<StoreInst>(user)) return account_of(*store, flow);
    if (was_stored(*copy)) return Account("(memory)", flow.place_of(original));
  }
  if (is_returned(original, flow)) return Account("(result)", flow.place_of(original));
  return std::nullopt;
}

std::optional<Account> account_of(const Instruction& original, const Flow& flow) {
  const auto* store = dyn_cast<StoreInst>(&original);
  if (!store) return account_of_result(original, flow);
  const Value& number = *store->getValueOperand();
  const bool has_counted = isa<Instruction>(number) && !variable_of(number, flow.library().program());
  return has_counted ? std::nullopt : std::optional(account_of(*store, flow));
}

}  // namespace

Value* watch_rounding(const Instruction& original, Value& value, Value& tangent, const Flow& flow,
                      IRBuilderBase& builder) {
  if (flow.request().carried != Carried::errors || isa<Constant>(tangent) || !value.getType()->isFloatingPointTy())
    return &tangent;
  const std::optional<Account> account = account_of(original, flow);
  if (!account) return &tangent;
  const auto& [name, place] = *account;
  CallInst* watched = emit(builder, Operation::watch, tangent.getType(),
                           {&tangent, &value, builder.CreateGlobalString(name), builder.CreateGlobalString(place)});
  mark_linear(*watched);
  return watched;
}

}  // namespace ebb::compiler

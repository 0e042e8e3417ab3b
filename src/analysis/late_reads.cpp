#include "analysis/late_reads.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

#include "analysis/overwrites.hpp"
#include "analysis/refuser.hpp"
#include "analysis/separate_calls.hpp"
#include "ir/call_graph.hpp"
#include "ir/compatibility.hpp"
#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

struct LateRead {
  const CallBase* call;
  std::size_t argument;
  ObjectId object;
};

SmallVector<LateRead> find_late_reads(const Flow& flow) {
  SmallVector<LateRead> reads;
  if (flow.request().mode == Mode::forward) return reads;
  for (const CallBase* call : flow.active_separate_calls()) {
    const auto* target = dyn_cast<Function>(call->getArgOperand(0));
    const ArgumentSet late = target ? target->getFnAttributeAsParsedInteger(late_reads_attribute) : 0;
    for (std::size_t index = 0; (late >> index) != 0; ++index)
      if (detail::contains(late, index))
        for (const ObjectId id : flow.memory().reachable(flow.targets(*call->getArgOperand(index + 1))))
          if (!is_contained({Home::constant, Home::code}, flow.memory()[id].home)) reads.push_back({call, index, id});
  }
  return reads;
}

/// The C++ runtime's virtual tables are declared as variables too, and the C library and Ebb have reserved names.
bool is_users_variable(const GlobalVariable& global) {
  return !global.isConstant() && !is_standard_stream(global) &&
         !starts_with_any(global.getName(), {"_ZTV", "__", "_ZN3ebb6detail"});
}

/// Whether a call in `caller` may run code of the user's that Ebb cannot see.
bool is_opaque(const CallBase& call, const Function& caller, const Library& library) {
  const Function* callee = call.getCalledFunction();
  const Function& owner = callee ? *callee : caller;
  if (is_ebbs_own(owner) || owner.hasFnAttribute(system_attribute)) return false;
  const Callee described = library.describe(call);
  return described.is_opaque() && described.effects.writes == CallEffects::Scope::everything &&
         (!callee || callee->isDeclaration());
}

/// Whether a rule, with all that it calls, reaches memory only through its arguments.
bool keeps_to_arguments(Function& rule, const Library& library) {
  return none_of(named_by(&rule), [&](const Constant* named) {
    if (const auto* global = dyn_cast<GlobalVariable>(named)) return is_users_variable(*global);
    const auto* function = dyn_cast<Function>(named);
    return function && any_of(instructions(function), [&](const Instruction& instruction) {
             return isa<CallBase>(instruction) && is_opaque(cast<CallBase>(instruction), *function, library);
           });
  });
}

bool invokes_wrapped_function(Function& rule) {
  return any_of(functions_named_by(&rule),
                [](const Function* function) { return function->hasFnAttribute(invoker_attribute); });
}

/// Whether a call with a rule is given code that may reach memory other than through its arguments.
bool is_given_callback(const Instruction& instruction, const Flow& flow) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  Function* rule = call && flow.library().role(*call) == Role::separate ? rule_of(*call, flow) : nullptr;
  if (!rule) return false;
  bool may_come_from_outside = false;
  for (const Use& argument : drop_begin(call->args()))
    for (const ObjectId id : flow.memory().reachable(flow.targets(*argument))) {
      const Object& object = flow.memory()[id];
      const auto* code = object.home == Home::code ? dyn_cast<Function>(object.site) : nullptr;
      if (code && (code->isDeclaration() || !keeps_to_arguments(const_cast<Function&>(*code), flow.library())))
        return true;
      const auto is_pointer = [](const Cell& cell) { return cell.kind == Kind::pointer; };
      may_come_from_outside |=
          object.home == Home::external && (object.cells.empty() || any_of(object.cells, is_pointer));
    }
  return may_come_from_outside && invokes_wrapped_function(*rule);
}

class LateReadChecker : Refuser {
 public:
  LateReadChecker(const Flow& flow, std::vector<Refusal>& refusals)
      : Refuser(flow, refusals),
        root_(*flow.request().thunk),
        root_sites_(flow, root_.function()),
        overwrites_(flow, root_, Contract::nothing_survives),
        aliasing_(flow) {}

  void check(const LateRead& read) {
    if (survives(read)) return;
    const Interface& interface = *flow_.library().describe(*read.call).interface;
    refuse(*read.call,
           "cannot use the custom pullback of '" + interface.name + "' here: it reads the memory behind '" +
               interface.parameters[read.argument].name + "', which may have changed or died by then",
           "take that argument as a std::vector or std::array, which Ebb copies, or write an EBB_RULE that keeps "
           "what it needs");
  }

 private:
  bool survives(const LateRead& read) {
    const Object& object = memory_[read.object];
    const auto* variable = object.home == Home::stack ? cast<AllocaInst>(object.site) : nullptr;
    if (flow_.request().mode != Mode::gradient ||
        (variable && (variable->getFunction() != &root_.function() || !variable->isStaticAlloca())))
      return false;
    bool is_changed = false;
    flow_.for_each_instruction([&](const Instruction& instruction) {
      if (is_changed) return;
      const bool may_write =
          changes(instruction, read.object) || (object.is_shared() && is_given_callback(instruction, flow_));
      is_changed = may_write && may_follow(instruction, *read.call);
    });
    return !is_changed;
  }

  /// A check at run time shows that an argument which is read late overlaps no other argument. It may still point into
  /// a global.
  [[nodiscard]] bool may_hit(const Span& write, ObjectId id) const {
    const Origins read = memory_[id].reached_from;
    if (write.where != Span::Where::object) return write.where == Span::Where::shared && read != 0;
    const Origins written = memory_[write.object].reached_from;
    const bool are_checked = (read & written) == 0 && ((read | written) & environment) == 0;
    return write.object == id || (!are_checked && may_alias(write.object, id, flow_));
  }

  [[nodiscard]] bool changes(const Instruction& instruction, ObjectId id) const {
    if (overwrites_.can_wait(instruction)) return false;
    const auto* call = dyn_cast<CallBase>(&instruction);
    Function* rule = call && flow_.library().role(*call) == Role::separate ? rule_of(*call, flow_) : nullptr;
    return any_of(aliasing_.writes(instruction), [&](const Span& write) {
      return may_hit(write, id) &&
             !(write.where == Span::Where::shared && rule && keeps_to_arguments(*rule, flow_.library()));
    });
  }

  [[nodiscard]] bool may_follow(const Instruction& change, const CallBase& call) const {
    return any_of(root_sites_.of(call), [&](const Instruction* from) {
      return any_of(root_sites_.of(change), [&](const Instruction* to) { return isPotentiallyReachable(from, to); });
    });
  }

  ControlFlow root_;
  RootSites root_sites_;
  Overwrites overwrites_;
  Aliasing aliasing_;
};

}  // namespace

void check_late_reads(const Flow& flow, std::vector<Refusal>& refusals) {
  const SmallVector<LateRead> reads = find_late_reads(flow);
  if (reads.empty()) return;
  LateReadChecker checker(flow, refusals);
  for (const LateRead& read : reads) checker.check(read);
}

SmallVector<ObjectId> objects_read_late(const Flow& flow) {
  SmallVector<ObjectId> objects;
  for (const LateRead& read : find_late_reads(flow)) objects.push_back(read.object);
  return objects;
}

}  // namespace ebb::compiler

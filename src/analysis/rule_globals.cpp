#include "analysis/rule_globals.hpp"

#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>

#include "analysis/refuser.hpp"
#include "analysis/separate_calls.hpp"
#include "ir/call_graph.hpp"
#include "ir/functions.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

using Globals = SmallSetVector<const Value*, 4>;

bool is_users_code(const Function& function) { return !is_ebbs_own(function); }

bool is_variable(const Value* value) {
  return isa<GlobalVariable>(value) && !cast<GlobalVariable>(value)->isConstant() && !is_standard_stream(*value);
}

/// Adds the globals that an address lies in, or is loaded from.
void add_roots(const Value& address, Globals& roots) {
  SmallSetVector<const Value*, 8> pending;
  pending.insert(&address);
  for (std::size_t next = 0; next < pending.size(); ++next) {
    SmallVector<const Value*> bases;
    getUnderlyingObjects(pending[next], bases, nullptr, 0);
    for (const Value* base : bases) {
      if (is_variable(base)) roots.insert(base);
      if (isa<LoadInst, IntrinsicInst>(base) && cast<User>(base)->getOperand(0)->getType()->isPointerTy())
        pending.insert(cast<User>(base)->getOperand(0));
    }
  }
}

/// The globals in which, or through which, a function may read and write numbers.
struct Uses {
  Globals read;
  Globals written;

  Uses(Function& body, const Library& library) {
    for (Constant* named : named_by(&body, is_users_code))
      if (auto* function = dyn_cast<Function>(named))
        for (const Instruction& instruction : instructions(function)) add(instruction, library);
  }

  void add(const Instruction& instruction, const Library& library) {
    if (isa<LoadInst, StoreInst>(instruction)) {
      const Access access(instruction);
      if (!access.is_integer && access.element != Kind::pointer && access.size >= size_of(Kind::single_precision))
        add_roots(*getLoadStorePointerOperand(&instruction), isa<LoadInst>(instruction) ? read : written);
    }
    const auto* call = dyn_cast<CallBase>(&instruction);
    const Callee callee = call ? library.describe(*call) : Callee{Role::inert};
    if (!is_contained({Role::body, Role::opaque, Role::separate, Role::copy, Role::routine}, callee.role) ||
        !callee.effects.writes_numbers)
      return;
    for (const Use& argument : call->args()) {
      if (!argument->getType()->isPointerTy()) continue;
      if (!call->onlyWritesMemory(argument.getOperandNo())) add_roots(*argument, read);
      if (!call->onlyReadsMemory(argument.getOperandNo())) add_roots(*argument, written);
    }
  }
};

class RuleChecker : Refuser {
 public:
  RuleChecker(const Activity& activity, std::vector<Refusal>& refusals)
      : Refuser(activity.flow(), refusals), activity_(activity) {}

  void check(const CallBase& call) {
    Function* body = ruled_body(call, flow_);
    if (!body) return;
    const Uses uses(*body, flow_.library());
    for (const ObjectId id : seq<ObjectId>(memory_.size())) {
      const Object& object = memory_[id];
      if (!uses.read.contains(object.site)) continue;
      if (const Origins origins = activity_.escapes().held(id, call))
        return refuse_global(call, "reads", *object.site, origins);
    }
    if (uses.written.empty() || !flow_.active_separate_calls().contains(&call)) return;
    const Aftermath later(flow_, [&](const Instruction& any) { return &any == &call; });
    for (const Span& read : activity_.usefulness().reads())
      if (const Value* global = memory_[read.object].site;
          uses.written.contains(global) && read.instruction != &call && later.cause(*read.instruction))
        return refuse_global(call, "writes", *global, 0);
  }

 private:
  void refuse_global(const CallBase& call, StringRef verb, const Value& global, Origins origins) {
    const std::string name = readable_name(cast<GlobalValue>(global));
    refuse(call,
           "cannot use the rule for '" + flow_.library().describe(call).interface->name + "' here: the function " +
               verb.str() + " the global variable '" + name + "', whose derivative a rule cannot give",
           "make '" + name + "' a parameter of the function and of its rule, or remove the rule", "'" + name + "'",
           origins);
  }

  const Activity& activity_;
};

}  // namespace

Function* ruled_body(const CallBase& call, const Flow& flow) {
  if (flow.library().role(call) != Role::separate || !rule_of(call, flow)) return nullptr;
  auto* target = dyn_cast<Function>(call.getArgOperand(0));
  return target && !target->isDeclaration() && any_of(named_by(target, is_users_code), is_variable) ? target : nullptr;
}

void check_rule_globals(const Activity& activity, std::vector<Refusal>& refusals) {
  RuleChecker checker(activity, refusals);
  activity.flow().for_each_instruction([&](const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) checker.check(*call);
  });
}

}  // namespace ebb::compiler

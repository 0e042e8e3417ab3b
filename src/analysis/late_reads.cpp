#include "analysis/late_reads.hpp"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/InstIterator.h>

#include "analysis/foreign_calls.hpp"
#include "analysis/overwrites.hpp"
#include "analysis/refuser.hpp"
#include "core/compatibility.hpp"
#include "core/functions.hpp"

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
  for (const CallBase* call : flow.active_foreign_calls()) {
    const auto* target = dyn_cast<Function>(call->getArgOperand(0));
    const ArgumentSet late = target ? target->getFnAttributeAsParsedInteger(late_reads_attribute) : 0;
    for (std::size_t index = 0; (late >> index) != 0; ++index)
      if (detail::contains(late, index))
        for (const ObjectId id : flow.memory().reachable(flow.targets(*call->getArgOperand(index + 1))))
          if (!is_contained({Home::constant, Home::code}, flow.memory()[id].home)) reads.push_back({call, index, id});
  }
  return reads;
}

/// The C++ runtime's virtual tables are declared as variables too, and the C library has reserved names.
bool is_users_variable(const GlobalVariable& global) {
  return !global.isConstant() && !is_standard_stream(global) && !starts_with_any(global.getName(), {"_ZTV", "__"});
}

/// Whether a call in `caller` may run code of the user's that Ebb cannot see.
bool is_unseen(const CallBase& call, const Function& caller, const Library& library) {
  const Function* callee = call.getCalledFunction();
  const Function& owner = callee ? *callee : caller;
  if (family_of(owner) == Family::ebb || owner.hasFnAttribute(system_attribute)) return false;
  return !callee || (callee->isDeclaration() && !callee->isIntrinsic() &&
                     is_contained({Role::opaque, Role::constant}, library.role(call)));
}

/// Whether a rule, with all that it calls, reaches memory only through its arguments.
bool keeps_to_arguments(Function& rule, const Library& library) {
  SetVector<Constant*> named;
  named.insert(&rule);
  for (std::size_t next = 0; next < named.size(); ++next) {
    if (const auto* global = dyn_cast<GlobalVariable>(named[next]); global && is_users_variable(*global)) return false;
    auto* function = dyn_cast<Function>(named[next]);
    if (!function) add_named(*named[next], named);
    if (!function) continue;
    for (Instruction& instruction : instructions(function)) {
      if (const auto* call = dyn_cast<CallBase>(&instruction); call && is_unseen(*call, *function, library))
        return false;
      add_named(instruction, named);
    }
  }
  return true;
}

class LateReadChecker : Refuser {
 public:
  LateReadChecker(const Flow& flow, std::vector<Refusal>& refusals)
      : Refuser(flow, refusals),
        root_(*flow.request().thunk),
        anchors_(flow, root_.function()),
        overwrites_(flow, root_, Contract::nothing_survives) {}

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
      is_changed = is_changed || (changes(instruction, read.object) && may_follow(instruction, *read.call));
    });
    return !is_changed;
  }

  /// Two arguments that overlap are an error at run time, but any of them may point into a global.
  [[nodiscard]] bool is_same(ObjectId a, ObjectId b) const {
    const Groups first = memory_[a].groups;
    const Groups second = memory_[b].groups;
    return a == b || (first & second) != 0 || (first != 0 && second != 0 && ((first | second) & environment) != 0);
  }

  [[nodiscard]] bool changes(const Instruction& instruction, ObjectId id) const {
    const auto hits = [&](const Value* address) {
      return any_of(flow_.targets(*address), [&](const Target& target) { return is_same(target.object, id); });
    };
    const auto reaches = [&](const Value* address) {
      return any_of(memory_.reachable(flow_.targets(*address)), [&](ObjectId other) { return is_same(other, id); });
    };
    if (const auto* store = dyn_cast<StoreInst>(&instruction)) return hits(store->getPointerOperand());
    if (isa<AtomicRMWInst, AtomicCmpXchgInst>(instruction)) return hits(instruction.getOperand(0));
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (!call || call->onlyReadsMemory()) return false;
    const Callee callee = flow_.library().describe(*call);
    if (callee.role == Role::body) return false;
    if (callee.role == Role::copy || callee.role == Role::fill) return hits(call->getArgOperand(0));
    if (callee.role == Role::deallocate || call->isLifetimeStartOrEnd())
      return hits(released_address(*call)) && !overwrites_.can_wait(*call);
    // Unseen code may reach it through a global, or through a pointer that it kept there.
    Function* rule = callee.role == Role::foreign ? rule_of(*call, flow_) : nullptr;
    if (writes_unseen(*call, flow_) && !(rule && keeps_to_arguments(*rule, flow_.library()))) return true;
    if (callee.role == Role::foreign)
      return any_of(enumerate(callee.interface->parameters), [&](const auto& parameter) {
        return parameter.value().writes != Interface::Writes::nothing &&
               reaches(call->getArgOperand(parameter.index() + 1));
      });
    return any_of(call->args(), [&](const Use& argument) {
      return argument->getType()->isPointerTy() && !call->onlyReadsMemory(argument.getOperandNo()) && reaches(argument);
    });
  }

  [[nodiscard]] bool may_follow(const Instruction& change, const CallBase& call) const {
    return any_of(anchors_.of(call), [&](const Instruction* from) {
      return any_of(anchors_.of(change), [&](const Instruction* to) { return isPotentiallyReachable(from, to); });
    });
  }

  ControlFlow root_;
  Anchors anchors_;
  Overwrites overwrites_;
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

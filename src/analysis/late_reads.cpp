#include "analysis/late_reads.hpp"

#include <llvm/Analysis/CFG.h>

#include "analysis/foreign_calls.hpp"
#include "analysis/overwrites.hpp"
#include "analysis/refuser.hpp"
#include "core/compatibility.hpp"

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

  /// Memory that is older than the call is told apart by the arguments that lead to it.
  [[nodiscard]] bool is_same(ObjectId a, ObjectId b) const {
    return a == b || (memory_[a].groups & memory_[b].groups) != 0;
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
    // Unseen code may reach it through a global, or through a pointer that it kept. A rule declares its arguments.
    const bool follows_rule = callee.role == Role::foreign && rule_of(*call, flow_);
    if (writes_unseen(*call, flow_) && (!follows_rule || (memory_[id].groups & environment) != 0)) return true;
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

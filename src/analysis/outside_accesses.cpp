#include "analysis/outside_accesses.hpp"

#include <llvm/ADT/bit.h>

using namespace llvm;
using ebb::detail::Shadowless;

namespace ebb::compiler {
namespace {

/// The positions in the thunk between which an access may run.
struct Interval {
  unsigned first = ~0U;
  unsigned last = 0;

  void cover(const Interval& other) { *this = {std::min(first, other.first), std::max(last, other.last)}; }
  [[nodiscard]] bool may_precede(const Interval& other) const { return first <= other.last; }
};

using OriginIntervals = std::array<Interval, std::numeric_limits<Origins>::digits>;

Origins origins_with(const OriginIntervals& spans, function_ref<bool(const Interval&)> test) {
  Origins found = 0;
  for (const auto [origin, span] : enumerate(spans))
    if (span.first <= span.last && test(span)) found |= Origins{1} << origin;
  return found;
}

struct Candidate {
  OutsideAccess access;
  Origins reached_from;
  Interval span;
};

bool holds_numbers(const Object& object) {
  return object.home == Home::external &&
         any_of(object.layout->members, [](const Layout::Member& member) { return is_number(member.kind); });
}

detail::Touch in_window(detail::Touch touch) {
  if (touch == detail::Touch::read) return detail::Touch::window_read;
  return touch == detail::Touch::write ? detail::Touch::window_write : detail::Touch::window_active_write;
}

class Finder {
 public:
  explicit Finder(const Activity& activity) : activity_(activity), flow_(activity.flow()), memory_(flow_.memory()) {}

  OutsideAccesses run() {
    number_thunk();
    for (const Function* function : flow_.functions())
      if (!is_under_variadic(*function))
        for (const Instruction* instruction : flow_.body(*function)) visit(*instruction);
    OutsideAccesses found;
    SetVector<ObjectId> reused;
    bool orders_ranks = false;
    bool admits_ranks = false;
    flow_.for_each_instruction([&](const Instruction& instruction) {
      orders_ranks |= isa<CallBase>(instruction) && flow_.library().describe(cast<CallBase>(instruction)).orders_ranks;
      admits_ranks |= isa<CallBase>(instruction) && cast<CallBase>(instruction).hasFnAttr(admits_ranks_attribute);
    });
    const bool follows = follows_windows(flow_);
    for (Candidate& candidate : candidates_) {
      if (follows || ((orders_ranks || admits_ranks) && candidate.access.touch == detail::Touch::active_write))
        found[candidate.access.instruction->getFunction()].emplace_back(candidate.access).touch =
            follows ? in_window(candidate.access.touch) : detail::Touch::private_write;
      if (!follows && admits_ranks && candidate.access.touch == detail::Touch::read && candidate.access.has_shadow)
        found[candidate.access.instruction->getFunction()].emplace_back(candidate.access).touch =
            detail::Touch::private_read;
      const Origins before =
          origins_with(written_, [&](const Interval& span) { return span.may_precede(candidate.span); });
      const Origins after =
          origins_with(touched_, [&](const Interval& span) { return candidate.span.may_precede(span); });
      const Origins conflicting = before | (candidate.access.touch == detail::Touch::read ? 0 : after);
      if (conflicting == 0) continue;
      const bool is_one_origin = has_single_bit(conflicting | candidate.reached_from);
      const Targets& targets = flow_.targets(*candidate.access.address);
      const bool is_mixed = any_of(targets, [&](const Target& target) { return memory_[target.object].is_internal(); });
      // The threads of a team announce their accesses in no fixed order, which would confuse one use of an address with
      // the next.
      if (is_mixed && flow_.in_regions().contains(candidate.access.instruction->getFunction())) continue;
      // Globals, captures and an argument that is copied in and out keep all their derivatives in one table.
      if (is_one_origin && ((conflicting & (environment | activity_.paired())) != 0 || is_mixed ||
                            candidate.access.instruction->getFunction() != flow_.request().thunk))
        continue;
      candidate.access.follows_others = !has_single_bit(before | candidate.reached_from);
      candidate.access.is_within_origin = is_one_origin;
      found[candidate.access.instruction->getFunction()].push_back(candidate.access);
      for (const Target& target : targets)
        if (memory_[target.object].is_internal()) reused.insert(target.object);
    }
    for (const ObjectId id : reused) {
      const auto* site = cast<Instruction>(memory_[id].site);
      if (!is_under_variadic(*site->getFunction()))
        found[site->getFunction()].push_back({site, site, detail::Touch::birth});
    }
    return found;
  }

 private:
  /// Whether the function is variadic, or is called from one that is. Such a function only prints, and cannot be given
  /// a derivative.
  [[nodiscard]] bool is_under_variadic(const Function& function) const {
    SmallSetVector<const Function*, 8> callers;
    callers.insert(&function);
    for (std::size_t next = 0; next < callers.size(); ++next)
      for (const CallBase* call : flow_.callers(*callers[next])) callers.insert(call->getFunction());
    return any_of(callers, [](const Function* caller) { return caller->isVarArg(); });
  }

  /// Gives each instruction of the thunk its span. In a loop, the span is the whole outermost loop.
  void number_thunk() {
    Function& thunk = *flow_.request().thunk;
    ControlFlow control(thunk);
    DenseMap<const Loop*, Interval> loops;
    unsigned position = 0;
    for (const BasicBlock* block : control.blocks())
      for (const Instruction& instruction : *block) {
        ++position;
        spans_[&instruction] = {position, position};
        if (const Loop* loop = control.loops().getLoopFor(block))
          loops[loop->getOutermostLoop()].cover({position, position});
      }
    for (const BasicBlock* block : control.blocks())
      for (const Instruction& instruction : *block) {
        if (const Loop* loop = control.loops().getLoopFor(block))
          spans_[&instruction] = loops[loop->getOutermostLoop()];
        if (const auto* call = dyn_cast<CallBase>(&instruction); call && flow_.library().role(*call) == Role::body)
          callees_.cover(spans_[call]);
      }
  }

  void visit(const Instruction& instruction) {
    if (isa<LoadInst, StoreInst>(instruction)) {
      const Access access(instruction);
      const bool is_typed = access.element && is_number(*access.element);
      if (!is_typed && (access.is_integer || access.element || access.declared == Kind::pointer)) return;
      const auto* store = dyn_cast<StoreInst>(&instruction);
      const auto is_active = [](const Slot& slot) { return is_number(slot.kind); };
      const detail::Touch touch = !store ? detail::Touch::read
                                  : any_of(activity_.slots(*store->getValueOperand()), is_active)
                                      ? detail::Touch::active_write
                                      : detail::Touch::write;
      add(instruction, *getLoadStorePointerOperand(&instruction), touch, is_typed);
    } else if (is_atomic_sum(instruction)) {
      add(instruction, *instruction.getOperand(0),
          activity_.slots(*instruction.getOperand(1)).empty() ? detail::Touch::write : detail::Touch::active_write,
          true);
    } else if (const auto* call = dyn_cast<CallBase>(&instruction)) {
      const Callee callee = flow_.library().describe(*call);
      if (callee.role == Role::routine) return add_routine(*call);
      if ((callee.role != Role::copy && callee.role != Role::fill) || callee.is_on_device) return;
      if (callee.role == Role::copy) add(instruction, *call->getArgOperand(1), detail::Touch::read, false);
      add(instruction, *call->getArgOperand(0),
          moves_numbers(instruction, false) ? detail::Touch::active_write : detail::Touch::write, false);
    }
  }

  void add_routine(const CallBase& call) {
    for (const RoutineArray& array : arrays_of(call)) {
      if (!array.kind) continue;
      const bool is_active = activity_.has_derivative(array);
      OutsideAccess access{&call, array.address, detail::Touch::read, is_active};
      access.bytes = array.bytes;
      add(access, true);
      access.touch = is_active ? detail::Touch::active_write : detail::Touch::write;
      if (array.is_written) add(access, true);
    }
  }

  [[nodiscard]] bool moves_numbers(const Instruction& instruction, bool writes) const {
    return any_of(activity_.traffic(instruction),
                  [&](const Activity::Traffic& end) { return end.writes == writes && end.has_numbers; });
  }

  void add(const Instruction& instruction, const Value& address, detail::Touch touch, bool is_typed) {
    if (!may_be_outside(address)) return;
    OutsideAccess access{&instruction, &address, touch, moves_numbers(instruction, touch != detail::Touch::read)};
    if (isa<CallBase>(instruction)) access.bytes = instruction.getOperand(2);
    add(access, is_typed);
  }

  [[nodiscard]] bool may_be_outside(const Value& address) const {
    return any_of(flow_.targets(address),
                  [&](const Target& target) { return memory_[target.object].home == Home::external; });
  }

  void add(OutsideAccess access, bool is_typed) {
    const Instruction& instruction = *access.instruction;
    const detail::Touch touch = access.touch;
    const Targets& targets = flow_.targets(*access.address);
    Origins origins = 0;
    std::optional<Shadowless> otherwise;
    for (const Target& target : targets) {
      const Object& object = memory_[target.object];
      const bool is_open = memory_.is_open_to_derivatives(object);
      // Where there could be a derivative and there is none, the bytes hold no number.
      if (!access.has_shadow && (is_open || (object.is_internal() && activity_.is_shadowed(target.object)))) return;
      if (object.home == Home::external && (is_typed || access.has_shadow || holds_numbers(object)))
        origins |= (object.reached_from & argument_origins) != 0 ? object.reached_from & argument_origins : environment;
      if (!access.has_shadow || activity_.owns_shadow(target.object)) continue;
      const Shadowless own = activity_.reach(Targets(target.object)).looks_up ? Shadowless::table : Shadowless::none;
      otherwise = otherwise.value_or(own) == own ? own : Shadowless::either;
    }
    // In a sweep for a Jacobian or a sparsity pattern, the outputs are Ebb's own memory.
    const Carried carried = flow_.request().carried;
    if (touch != detail::Touch::read && (carried == Carried::lanes_or_number || carried == Carried::pattern))
      origins &= environment;
    if (origins == 0) return;
    access.otherwise = otherwise.value_or(Shadowless::none);
    const Interval span = instruction.getFunction() == flow_.request().thunk ? spans_.lookup(&instruction) : callees_;
    candidates_.push_back({access, origins, span});
    for (Origins rest = origins; rest != 0; rest &= rest - 1) {
      touched_[countr_zero(rest)].cover(span);
      if (touch != detail::Touch::read) written_[countr_zero(rest)].cover(span);
    }
  }

  const Activity& activity_;
  const Flow& flow_;
  const Memory& memory_;
  DenseMap<const Instruction*, Interval> spans_;
  Interval callees_;
  OriginIntervals written_;
  OriginIntervals touched_;
  std::vector<Candidate> candidates_;
};

}  // namespace

bool follows_windows(const Flow& flow) {
  const auto orders_ranks = [&](const CallBase* call) { return flow.library().describe(*call).orders_ranks; };
  if ((flow.memory().effects().dirty & environment) == 0 || none_of(flow.messages(), orders_ranks) ||
      flow.has_teams() || flow.request().exported || !flow.active_separate_calls().empty())
    return false;
  // Ranks may wait for each other on a flag in the window.
  const auto is_outside = [&](const Target& target) { return flow.memory()[target.object].home == Home::external; };
  bool has_flag = false;
  flow.for_each_instruction([&](const Instruction& instruction) {
    if (!(instruction.isAtomic() || instruction.isVolatile()) || isa<FenceInst, CallBase>(instruction)) return;
    const Value& address = *instruction.getOperand(isa<StoreInst>(instruction) ? 1 : 0);
    has_flag |= !isa<Constant>(address) && any_of(flow.targets(address), is_outside);
  });
  return !has_flag;
}

OutsideAccesses find_outside_accesses(const Activity& activity) {
  const Request& request = activity.flow().request();
  // A launch checks a kernel's arrays, and an outer derivative the accesses of an inner one.
  if (request.is_on_device() || request.is_nested || request.is_text) return {};
  return Finder(activity).run();
}

}  // namespace ebb::compiler

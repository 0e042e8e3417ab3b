#include "analysis/replay.hpp"

#include "analysis/outside_accesses.hpp"
#include "analysis/replay_memory.hpp"
#include "analysis/separate_calls.hpp"
#include "analysis/sync.hpp"
#include "ir/compatibility.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

SmallVector<const Value*> receive_buffers(const Flow& flow) {
  SmallVector<const Value*> buffers;
  flow.for_each_instruction([&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (const MessageCall* row = call ? flow.library().describe(*call).message : nullptr; row && row->received)
      buffers.push_back(call->getArgOperand(row->received->address));
  });
  return buffers;
}

constexpr StringLiteral mixed_memory = "memory that is shared with code that Ebb cannot see";

/// Whether a type holds no pointers.
bool is_flat(const Layout& layout) {
  return !layout.is_open && !layout.has_destructor &&
         all_of(layout.members, [](const Layout::Member& member) { return is_number(member.kind); });
}

/// Tells whether later code may write what an instruction reads at an address.
using WrittenAfter = function_ref<bool(const Instruction&, const Value&)>;

void for_each_effect(const Flow& flow, function_ref<void(const Instruction&)> visit) {
  for (const Function* function : flow.functions()) {
    const BlockSet returning = returning_blocks(*function);
    for (const Instruction* instruction : flow.body(*function))
      if (returning.contains(instruction->getParent()) &&
          (instruction->mayReadOrWriteMemory() || isa<AllocaInst, LandingPadInst>(instruction)))
        visit(*instruction);
  }
}

class Classifier : ReplayMemory {
 public:
  Classifier(const Steps& steps, const Activity& activity, WrittenAfter is_written_after)
      : ReplayMemory(steps, activity),
        activity_(activity),
        flow_(activity.flow()),
        memory_(flow_.memory()),
        inside_(steps.inside),
        after_(steps.after),
        is_written_after_(is_written_after),
        touched_(memory_.size()),
        receive_buffers_(receive_buffers(flow_)) {}

  Replay run() && {
    for (const Instruction* instruction : inside_)
      if (const Effect effect = flow_.in_regions().contains(instruction->getFunction())
                                    ? classify_in_region(*instruction)
                                    : classify(*instruction);
          effect != Effect::none)
        replay_.effects[instruction] = effect;
    for (const Instruction* instruction : inside_) check_beside_hidden_steps(*instruction);
    const bool forks = any_of(inside_, [](const Instruction* instruction) { return called_region(*instruction); });
    // A replay would not see what other ranks have stored, and would itself store where they read.
    for (const CallBase* call : follows_windows(flow_) ? flow_.messages().getArrayRef() : ArrayRef<const CallBase*>())
      if (flow_.library().describe(*call).orders_ranks) refuse(*call, "a window that other ranks can reach");
    flow_.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (!call) return;
      const Callee callee = flow_.library().describe(*call);
      const bool frees = callee.effects.may_free && (!flow_.retains(callee) || memory_.effects().reshaped != 0);
      if (frees || (forks && callee.changes_teams)) refuse(*call, callee.noun);
    });
    for (const Instruction* instruction : after_)
      if (const auto* call = dyn_cast<CallBase>(instruction)) check_late_call(*call);
    for (const ObjectId id : seq<ObjectId>(memory_.size()))
      if (flow_.is_threads_own(id) && !touched_[id]) replay_.unwatched.insert(cast<Instruction>(memory_[id].site));
    return std::move(replay_);
  }

  Effect refuse(const Instruction& obstacle, StringRef reason) {
    if (!replay_.obstacle) std::tie(replay_.obstacle, replay_.reason) = std::pair(&obstacle, reason);
    return Effect::none;
  }

 private:
  Effect forbid(const Instruction& obstacle, StringRef reason) {
    replay_.forbidden[&obstacle] = describe_obstacle(obstacle, reason, flow_);
    return Effect::none;
  }

  /// Hidden steps take all that they can reach to be their own, so no write to it may be skipped.
  void check_beside_hidden_steps(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    const auto is_older = [&](const Target& target) { return memory_[target.object].home == Home::external; };
    replay_.frees_older |=
        call && (writes_everything(*call, flow_) || (flow_.library().role(*call) == Role::deallocate &&
                                                     any_of(flow_.targets(*call->getArgOperand(0)), is_older)));
    const auto is_reachable = [&](const Span& write) {
      const Object& object = memory_[write.object];
      return write.where == Span::Where::object
                 ? (object.is_shared() || object.is_exposed) && object.home != Home::library_owned
                 : write.where == Span::Where::shared;
    };
    if (has_hidden_steps() && replay_.effects.lookup(&instruction) == Effect::once && !instruction.isAtomic() &&
        any_of(aliasing_.writes(instruction), is_reachable))
      refuse(instruction, "opaque code that may write what an exported derivative uses");
  }

  Effect touch(const Value& address, Effect effect) {
    if (const auto* at = dyn_cast<Instruction>(&address);
        at && any_of(flow_.targets(address), [&](const Target& target) { return is_scratch(target.object); }))
      refuse(*at, "numbers in a library's scratch memory");
    for (const Target& target : flow_.targets(address)) touched_.set(target.object);
    touches_shared_ |=
        any_of(flow_.targets(address), [&](const Target& target) { return memory_[target.object].is_shared(); });
    return effect;
  }

  /// Logs an instruction's result. A logged pointer is of no use if a replay puts its object elsewhere.
  Effect once(const Instruction& instruction) {
    return may_move(instruction) ? refuse(instruction, mixed_memory) : Effect::once;
  }

  /// Whether a load gives only pointers that the loop's own code has stored, in memory that a replay keeps up to date.
  [[nodiscard]] bool loads_own_pointers(const LoadInst& load) const {
    const auto is_given = [&](const Target& target) { return memory_[target.object].home == Home::library_owned; };
    const Contents& loaded = flow_.contents(load);
    return is_repeated(*load.getPointerOperand()) &&
           (load.getType()->isPtrOrPtrVectorTy() || Access(load).size == size_of(Kind::pointer)) &&
           none_of(loaded, [&](const Field& field) { return any_of(field.targets, is_given); });
  }

  /// An access with slots cannot be logged, so its memory must be the loop's own.
  Effect classify_access(const Instruction& access, const Slots& slots) {
    const Value& address = *getLoadStorePointerOperand(&access);
    const bool is_plain = !access.isAtomic() && !access.isVolatile();
    if (slots.empty() && (leads_outside(address) || !is_plain)) {
      const auto* load = dyn_cast<LoadInst>(&access);
      if (load && !(is_plain && may_move(access) && loads_own_pointers(*load))) return once(access);
      if (load) return touch(address, is_written_after_(access, address) ? Effect::reads : Effect::none);
      if (is_plain ? is_skipped(address)
                   : all_of(flow_.targets(address), [&](const Target& target) { return is_outside(target.object); }))
        return once(access);
      if (is_plain && is_repeated(address)) return touch(address, Effect::writes);
      return refuse(access, is_plain ? mixed_memory : "a volatile or atomic write");
    }
    const std::int64_t shadowed =
        sum_of(map_range(slots, [](const Slot& slot) { return stride_of(slot.kind); }), std::int64_t{0});
    if (!is_plain || (leads_outside(address) && shadowed < Access(access).size)) return refuse(access, mixed_memory);
    if (isa<StoreInst>(access)) return touch(address, Effect::writes);
    if (may_go_stale(address)) return refuse(access, mixed_memory);
    return touch(address, is_written_after_(access, address) ? Effect::reads : Effect::none);
  }

  Effect classify_transfer(const MemIntrinsic& call) {
    const Value& target = *call.getRawDest();
    if (activity_.plan(call).entries.empty() && !is_repeated(target))
      return is_skipped(target) ? Effect::once : refuse(call, mixed_memory);
    const auto* copy = dyn_cast<MemTransferInst>(&call);
    if (!copy) return touch(target, Effect::writes);
    const Value& source = *copy->getRawSource();
    if (may_go_stale(source) && !activity_.plan(call).entries.empty()) return refuse(call, mixed_memory);
    if (!holds_only_numbers(source) || may_go_stale(source))
      return points_to_moving(source, length_of(call)) ? refuse(call, mixed_memory) : touch(target, Effect::recalls);
    return touch(source, touch(target, is_written_after_(call, source) ? Effect::copies : Effect::writes));
  }

  Effect classify_routine(const CallBase& call) {
    Effect effect = Effect::writes;
    for (const RoutineArray& array : arrays_of(call)) {
      const Value& address = *array.address;
      if (array.kind ? !holds_only_numbers(address) || may_go_stale(address) : leads_outside(address))
        return refuse(call, mixed_memory);
      touch(address, effect);
      if (!array.is_written && is_written_after_(call, address)) effect = Effect::copies;
    }
    return effect;
  }

  Effect classify_heap(const CallBase& call, const Value& block, Effect effect) {
    if (is_shadowed(block) || is_repeated(block)) return effect;
    return is_skipped(block) ? Effect::once : refuse(call, mixed_memory);
  }

  [[nodiscard]] bool is_written_later(ObjectId id, bool only_links = false) const {
    if (flow_.request().exported) return memory_[id].is_shared();
    return any_of(after_, [&](const Instruction* later) {
      const auto* call = dyn_cast<CallBase>(later);
      if (only_links && isa<StoreInst>(later) && getLoadStoreType(later)->isFloatingPointTy()) return false;
      return !later->isLifetimeStartOrEnd() && !(call && flow_.library().role(*call) == Role::deallocate) &&
             any_of(aliasing_.writes(*later), [&](const Span& write) {
               return write.where == Span::Where::object
                          ? may_alias(write.object, id, flow_)
                          : write.where == Span::Where::shared && memory_[id].is_shared();
             });
    });
  }

  /// The rule's adaptor saves the arrays and the outputs themselves, but not what they point to.
  Effect classify_rule(const CallBase& call) {
    if (flow_.in_regions().contains(call.getFunction())) return refuse(call, "a rule in a parallel region");
    if (may_reshape(call)) return refuse(call, "a rule that may write a container, or through a member pointer");
    for (const auto [index, parameter] : enumerate(flow_.library().describe(call).interface->parameters)) {
      const bool is_written = parameter.writes != Interface::Writes::nothing;
      for (const ObjectId id : given_to(call, index)) {
        if (!is_repeated(Target{id, {}})) return refuse(call, mixed_memory);
        if (!is_written && !(is_flat(*parameter.layout) && parameter.is_array) && is_written_later(id))
          return refuse(call, "a rule whose argument is overwritten after the loop");
        touched_.set(id);
        touches_shared_ |= memory_[id].is_shared();
      }
    }
    replay_.calls_rules = true;
    return Effect::none;
  }

  /// The export's own copy for replays announces what it reads and writes.
  Effect classify_export(const CallBase& call) {
    if (flow_.in_regions().contains(call.getFunction()))
      return refuse(call, "an exported derivative in a parallel region");
    for (const std::size_t parameter : seq(call.arg_size() - 1))
      for (const ObjectId id : given_to(call, parameter)) touched_.set(id);
    touches_shared_ = replay_.meets_exports = true;
    return Effect::none;
  }

  /// A library follows and sets the links of its nodes unseen, so they must stay as they are.
  Effect classify_relink(const CallBase& call, const Callee& callee) {
    if (callee.writes_links) return forbid(call, "an insertion into a std::map, std::set or std::list, or a removal");
    for (const ObjectId id : nodes_of(call)) {
      if (!is_repeated(Target{id, {}}) || is_written_later(id, true))
        forbid(call, "a walk over a std::map or std::set that other code may change");
      touched_.set(id);
      touches_shared_ |= memory_[id].is_shared();
    }
    return Effect::none;
  }

  Effect classify_call(const CallBase& call) {
    const Callee callee = flow_.library().describe(call);
    if (callee.is_on_device) return refuse(call, "device memory");
    if (callee.is_of_arena) return refuse(call, "the tape of an inner derivative");
    switch (callee.role) {
      case Role::body:
        return Effect::calls;
      case Role::copy:
      case Role::fill:
        return classify_transfer(cast<MemIntrinsic>(call));
      case Role::routine:
        return classify_routine(call);
      case Role::allocate:
        return callee.counting ? refuse(call, callee.noun) : classify_heap(call, call, Effect::allocates);
      case Role::deallocate:
        return classify_heap(call, *call.getArgOperand(0), Effect::frees);
      case Role::identity:
      case Role::inert:
        return Effect::none;
      case Role::elemental:
        return any_of(call.args(), [](const Use& argument) { return argument->getType()->isPointerTy(); })
                   ? Effect::once
                   : Effect::none;
      case Role::separate:
        if (!flow_.active_separate_calls().contains(&call)) return once(call);
        return rule_of(call, flow_) ? classify_rule(call) : classify_export(call);
      case Role::message:  // Its library delivers the numbers again, perhaps for a request from before the loop.
        if (flow_.request().exported) return refuse(call, "a message in an exported derivative");
        for (const Value* buffer : receive_buffers_) touch(*buffer, Effect::once);
        return once(call);
      case Role::exception:
        return refuse(call, "an exception that is caught");
      case Role::relink:
        return classify_relink(call, callee);
      default:
        if (callee.is_for_next_fork) return Effect::none;
        if (callee.messenger) return refuse(call, callee.noun);  // Its library keeps addresses, which a replay changes.
        if (is_measure(call, flow_.library())) return classify_heap(call, *call.getArgOperand(0), Effect::measures);
        const bool is_pure = std::max(callee.effects.reads, callee.effects.writes) == CallEffects::Scope::nothing;
        return is_pure || flow_.has_known_targets(call) ? Effect::none : once(call);
    }
  }

  Effect classify(const Instruction& instruction) {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) return classify_call(*call);
    if (isa<LoadInst>(instruction)) return classify_access(instruction, activity_.slots(instruction));
    if (const auto* store = dyn_cast<StoreInst>(&instruction))
      return classify_access(*store, activity_.stored_slots(*store));
    if (isa<LandingPadInst>(instruction)) return refuse(instruction, "an exception that is caught");
    if (isa<AtomicRMWInst>(instruction) && instruction.getType()->isIntegerTy()) return once(instruction);  // a count
    return isa<AllocaInst>(instruction) ? Effect::none : refuse(instruction, "an atomic operation");
  }

  /// Threads run in no fixed order, so nothing that they do can be logged. A thread's own memory needs no snapshot.
  Effect classify_in_region(const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    const Callee callee = call ? flow_.library().describe(*call) : Callee();
    if (callee.effects.is_repeatable || is_reduction_lock(instruction)) return Effect::none;

    const Value* address = getLoadStorePointerOperand(&instruction);
    if (is_contained({Role::copy, Role::fill, Role::deallocate}, callee.role) ||
        (call && is_measure(*call, flow_.library())))
      address = instruction.getOperand(0);
    if (callee.role == Role::allocate) address = call;
    const auto is_own = [&](const Target& target) { return flow_.is_threads_own(target.object); };
    const auto is_own_block = [&](const Target& target) {
      return is_own(target) && memory_[target.object].home == Home::heap;
    };
    const Targets targets = address ? flow_.targets(*address) : Targets();
    if (!targets.empty() && all_of(targets, is_own))
      return callee.role == Role::copy ? classify_source(*call, *call->getArgOperand(1)) : Effect::none;
    if (any_of(targets, is_own_block))
      return refuse(instruction, "a pointer that may lead to a thread's own memory or to shared memory");
    const Effect effect = classify(instruction);
    if (effect == Effect::once && only_reports(instruction)) return Effect::skipped;
    return is_contained({Effect::once, Effect::recalls, Effect::allocates, Effect::frees, Effect::measures}, effect)
               ? refuse(instruction,
                        "something that depends on the order in which threads come, such as a dynamic schedule")
               : effect;
  }

  /// Whether an instruction only prints, or only supplies something that does, so that a replay needs nothing from it.
  [[nodiscard]] bool only_reports(const Instruction& instruction) const {
    if (const auto* call = dyn_cast<CallBase>(&instruction)) {
      const Callee callee = flow_.library().describe(*call);
      const auto writes_own = [&](const Use& argument) {
        return any_of(written_through(*call, argument, flow_), [&](ObjectId id) { return memory_[id].is_internal(); });
      };
      if (!callee.is_opaque() || callee.effects.fate > CallEffects::Fate::text ||
          callee.effects.gives != CallEffects::Gives::text || callee.effects.writes == CallEffects::Scope::everything ||
          callee.needs_team || sync_of(*call, flow_) != Sync::none || any_of(call->args(), writes_own))
        return false;
    } else if (!isa<LoadInst>(instruction) || !cast<LoadInst>(instruction).isSimple()) {
      return false;
    }
    return all_of(instruction.users(), [&](const User* user) {
      const auto* call = dyn_cast<CallBase>(user);
      return call && flow_.library().describe(*call).effects.writes != CallEffects::Scope::nothing &&
             !flow_.library().describe(*call).effects.is_repeatable && only_reports(*call);
    });
  }

  /// Classifies the source of a copy into a thread's own memory.
  Effect classify_source(const CallBase& copy, const Value& source) {
    if (all_of(flow_.targets(source), [&](const Target& target) { return flow_.is_threads_own(target.object); }))
      return Effect::none;
    if (!holds_only_numbers(source) || may_go_stale(source) || is_written_after_(copy, source))
      return refuse(copy, "a thread's copy of memory that is overwritten later");
    return touch(source, Effect::none);
  }

  /// Whether a separately differentiated call may free or replace the blocks that its arguments point to.
  [[nodiscard]] bool may_reshape(const CallBase& call) const {
    return !rule_of(call, flow_) ||
           any_of(flow_.library().describe(call).interface->parameters, [](const auto& parameter) {
             return parameter.writes != Interface::Writes::nothing && !is_flat(*parameter.layout);
           });
  }

  void note_late_callee(const Function& function, const CallBase& release) {
    if (&function == flow_.request().thunk || !replay_.late_callees.insert(&function).second) return;
    if (function.isVarArg() || flow_.in_regions().contains(&function))
      refuse(release, "a later parallel region or variadic function that frees its memory");
    for (const CallBase* call : flow_.callers(function)) note_late_callee(*call->getFunction(), release);
  }

  /// Checks a call after the loop. The memory that the loop uses must outlive the replays.
  void check_late_call(const CallBase& call) {
    const auto any_touched = [&](function_ref<bool(const Object&)> test) {
      return any_of(touched_.set_bits(), [&](ObjectId id) { return test(memory_[id]); });
    };
    const auto is_touched = [&](const Target& target) {
      return touched_[target.object] || (touches_shared_ && memory_[target.object].is_shared());
    };
    const Role role = flow_.library().role(call);
    if (calls_exports() && is_opaque_writer(call))
      refuse(call, "a later opaque call, which may free what the loop's exported derivative reads");
    const bool is_in_thunk = call.getFunction() == flow_.request().thunk;
    if (role == Role::deallocate && any_of(flow_.targets(*call.getArgOperand(0)), is_touched)) {
      replay_.late_frees.push_back(&call);
      note_late_callee(*call.getFunction(), call);
    }
    const auto is_within_reach = [&](const Object& object) {
      return object.home == Home::heap ? object.is_exposed : (object.reached_from & memory_.effects().reshaped) != 0;
    };
    if (flow_.active_separate_calls().contains(&call) && may_reshape(call) &&
        (calls_exports() || any_touched(is_within_reach))) {
      if (!is_export_call(call) || flow_.in_regions().contains(call.getFunction()))
        refuse(call, "a later rule or exported derivative, which may free its memory");
      replay_.fears_frees = replay_.meets_exports = true;
    }
    if (is_in_thunk && call.getIntrinsicID() == Intrinsic::stackrestore && any_touched([&](const Object& object) {
          return object.home == Home::stack && !cast<AllocaInst>(object.site)->isStaticAlloca() &&
                 !inside_.contains(cast<AllocaInst>(object.site));
        }))
      refuse(call, "a variable-length array");
  }

  const Activity& activity_;
  const Flow& flow_;
  const Memory& memory_;
  Aliasing aliasing_{flow_};
  const SetVector<const Instruction*>& inside_;
  ArrayRef<const Instruction*> after_;
  WrittenAfter is_written_after_;
  BitVector touched_;
  SmallVector<const Value*> receive_buffers_;
  bool touches_shared_ = false;
  Replay replay_;
};

}  // namespace

bool is_measure(const CallBase& call, const Library& library) {
  return call.getCalledFunction() && call.getCalledFunction()->getName() == library.describe(call).measure;
}

Replay analyse_replay(const Loop& loop, const Activity& activity, ControlFlow& thunk, const RootSites& root_sites,
                      Overwrites& overwrites) {
  const auto is_written_after = [&](const Instruction& reader, const Value& address) {
    return overwrites.is_written_after(reader, address, loop);
  };
  Steps steps;
  for_each_effect(activity.flow(), [&](const Instruction& instruction) {
    const auto places = root_sites.of(instruction);
    if (any_of(places, [&](const Instruction* root_site) { return loop.contains(root_site); }))
      steps.inside.insert(&instruction);
    if (any_of(places, [&](const Instruction* root_site) { return thunk.follows(*root_site, loop); }))
      steps.after.push_back(&instruction);
  });
  Classifier classifier(steps, activity, is_written_after);
  for (const Loop::Edge& exit : thunk.exits(loop))
    if (exit.second->isEHPad()) classifier.refuse(*exit.first->getTerminator(), "an exception that is caught");
  return std::move(classifier).run();
}

Replay analyse_replay_of_export(const Activity& activity) {
  const Flow& flow = activity.flow();
  const auto is_written_after = [&](const Instruction&, const Value& address) {
    return any_of(flow.targets(address),
                  [&](const Target& target) { return flow.memory()[target.object].home == Home::external; });
  };
  Steps steps;
  for_each_effect(flow, [&](const Instruction& instruction) { steps.inside.insert(&instruction); });
  Replay replay = Classifier(steps, activity, is_written_after).run();
  replay.frees_older |= replay.obstacle != nullptr;
  return replay;
}

std::string describe_obstacle(const Instruction& obstacle, StringRef reason, const Flow& flow) {
  return flow.place_of(obstacle) + " has " + reason.str();
}

}  // namespace ebb::compiler

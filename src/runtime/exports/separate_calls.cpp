// Makes separately differentiated calls: calls whose derivative was not generated along with the caller's.
//
// The derivative is the user's rule if there is one, and otherwise the callee's export. A callee with neither runs as a
// plain call, which is an error if a derivative could pass through it.
#include <ebb/detail/generated/support.hpp>
#include <new>

#include <ebb/abi/find_export.hpp>
#include <ebb/detail/rules/companions.hpp>
#include "runtime/checkpoints/checkpoints.hpp"
#include "runtime/exports/loaded_files.hpp"
#include "runtime/failure/stack.hpp"

namespace ebb::detail {
namespace {

/// This text stands in for every error after the first, whose message would be slow to build for each call in a loop.
constexpr const char* repeated = "an earlier error has left this call without a derivative";

[[noreturn]] void fail_at(Arena& arena, const char* place, const std::string& problem) {
  arena.fail((place + (": " + problem)).c_str());
  __builtin_unreachable();  // GCC does not trust [[noreturn]] on a virtual function
}

void report_at(Arena& arena, const char* place, const std::string& problem) {
  if (!arena.has_error()) arena.report((place + (": " + problem)).c_str());
}

/// Returns the target's export, which has no entry if there is no usable one. The answer is cached in the arena's
/// shadow table under the target's address, since code has no shadow pointer. An arena needs one mode and
/// `replay_export`.
const Export& cached_export(Arena& arena, const void* target, Mode mode) {
  static constexpr Export none{};
  const void* key = static_cast<const char*>(target) + (mode == replay_export ? 1 : 0);
  auto& known = *static_cast<const Export**>(arena.look_up(key, Plane::pointer));
  if (!known) known = find_export(target, mode).wanted;
  if (!known) known = &none;
  return *known;
}

const Export* usable_export(Arena& arena, const void* target, Mode mode) {
  const Export& found = cached_export(arena, target, mode);
  return found.entry ? &found : nullptr;
}

/// Returns the export to enter in a step of a checkpointed loop, or null if the call is not in one. A call that rules
/// out the replays of this loop or of an earlier one is reported to the checkpoints.
const Export* replayable_export(Arena& arena, const ForeignCall& call, const void* target) {
  Checkpoints* checkpoints = arena.checkpoints();
  if (!checkpoints || !(checkpoints->is_sweeping() || checkpoints->fears_frees())) return nullptr;
  const Export& found = cached_export(arena, target, replay_export);
  const auto calls = [&] { return call.place + (" calls " + function_name(target)); };
  if (!checkpoints->is_sweeping()) {
    if (!found.function || found.written != 0) checkpoints->meet_obstacle(calls() + ", which may free its memory");
    return nullptr;
  }
  if (found.entry && reinterpret_cast<const void*>(found.propagate) == reinterpret_cast<const void*>(&support::replays))
    return &found;
  checkpoints->meet_obstacle(
      found.function && !found.entry ? found.problem : calls() + ", which has no derivative that can be replayed");
  return nullptr;
}

std::string lack_of_derivative(const ForeignCall& call, const void* target) {
  const Search search = find_export(target, call.mode);
  const Export* known = search.wanted ? search.wanted : search.other_mode;
  std::string subject = known ? "'" + std::string(known->name) + "'" : function_name(target);
  if (*call.name && !known) subject += std::string(", called as '") + call.name + "',";
  std::string reason =
      "mark its declaration EBB_DIFFERENTIABLE and compile its file with ebb++, or mark it EBB_CONSTANT";
  if (search.wanted) {
    reason = search.wanted->problem;
  } else if (search.other_mode) {
    reason = "its file exports only the other mode; mark its declaration EBB_DIFFERENTIABLE";
  } else if (search.unknown_version) {
    reason = "its file exports derivatives in version " + std::to_string(*search.unknown_version) +
             " of the format, and this Ebb reads version " + std::to_string(export_version) +
             "; compile both with the newer Ebb";
  }
  return call.place + (": " + subject) + " has no derivative: " + reason;
}

ArgumentSet with_shadows(const ForeignCall& call, void* const* shadows) {
  ArgumentSet present = 0;
  for (std::size_t index = 0; index < call.argument_count; ++index)
    present |= ArgumentSet{shadows[index] != nullptr} << index;
  return present;
}

/// Returns whether the plain function may be called, which is so if no derivative can pass through it.
bool may_call_plain(Arena& arena, const ForeignCall& call, ArgumentSet present) {
  const bool is_given_numbers = (call.active & (present | call.looked_up)) != 0;
  if (call.gives_back && (is_given_numbers || (arena.traces() & ~records_graph) != 0)) return false;
  if ((call.active & ~call.outside) != 0 && !call.is_destructor) arena.leave(trace_in_globals | trace_in_objects);
  return true;
}

/// Reports why a call has no derivative. Throws if the caller cannot go on with the plain function in its place.
void refuse_call(Arena& arena, const ForeignCall& call, ArgumentSet present, const std::string& problem) {
  if (call.reshapes || (call.reshapes_if_present & present) != 0) arena.fail(problem.c_str());
  arena.report(problem.c_str());
}

void* own_rule(Arena& arena, const ForeignCall& call, const void* /*target*/, void* const* arguments,
               void* const* shadows) {
  return call.rule(arena, call, arguments, shadows);
}

/// Calls `run`, and reports an error if it may have written memory and throws an exception that the derivative catches.
/// A call that throws returns no frame, so its writes cannot be reversed.
template <class Call>
void* guarding_writes(Arena& arena, const ForeignCall& call, const void* target, bool writes, const Call& run) {
  if (!writes || !call.is_caught || call.mode != Mode::split) return run();
  try {
    return run();
  } catch (...) {
    report_at(arena, call.place,
              "cannot reverse the call to " + function_name(target) +
                  ", which may have written its arguments before it threw; catch the exception inside that function, "
                  "or outside the derivative");
    throw;
  }
}

}  // namespace

void unseen::enter_export(Arena& arena, const ForeignCall& call, const Export& facts, ArgumentSet present) {
  arena.leave(call.traces);
  const auto refuse = [&](const char* problem) {
    fail_at(arena, call.place, "'" + (facts.name + ("' " + std::string(problem))));
  };
  if (facts.argument_count != call.argument_count)
    refuse("is called through a pointer of another type; call it through a pointer of its own type");
  if ((facts.paired & present & call.outside) != 0)
    refuse(
        "replaces a pointer in an argument or uses a node-based container in it, which its declaration does not show; "
        "pass nullptr for that argument's adjoint, or pass the numbers as an argument of their own");
  if (facts.writes_globals) arena.leave(trace_in_globals);
  if ((facts.dirty & call.outside & ~present) != 0) arena.leave(trace_in_objects);
}

const void* unseen::enter_twice(Arena& arena, const ForeignCall& call, const void* target, ArgumentSet present) {
  const Export* found = usable_export(arena, target, twice_export);
  if (!found) return nullptr;
  enter_export(arena, call, *found, present);
  return reinterpret_cast<const void*>(found->entry);
}

void unseen::enter_plain(Arena& arena, const ForeignCall& call, const void* target, ArgumentSet present) {
  arena.leave(call.traces);
  if (may_call_plain(arena, call, present)) return;
  if (arena.has_error()) return refuse_call(arena, call, present, repeated);
  const Search search = find_export(target, twice_export);
  const Export* known = search.wanted ? search.wanted : search.other_mode;
  refuse_call(
      arena, call, present,
      std::string(call.place) + ": " + (known ? "'" + std::string(known->name) + "'" : function_name(target)) +
          " has no second derivative: " +
          (call.mode == Mode::split ? "define it in the caller's file, or make the inner derivative a forward one"
                                    : "mark its declaration EBB_TWICE_DIFFERENTIABLE"));
}

__thread RuleStage rule_stage = RuleStage::running;

void* follow_rule(Adaptor* adaptor, Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                  void* const* shadows) {
  struct Outer {
    RuleStage stage = std::exchange(rule_stage, RuleStage::running);
    ~Outer() { rule_stage = stage; }
  } const outer;
  try {
    return adaptor(arena, call, target, arguments, shadows);
  } catch (const Error& error) {
    if (rule_stage == RuleStage::running) throw;
    if (rule_stage == RuleStage::only_numbers) {
      arena.report(error.what());
    } else {
      refuse_call(arena, call, with_shadows(call, shadows), error.what());
    }
  }
  if (rule_stage == RuleStage::preparing) call.plain(target, arguments);
  return nullptr;
}

void* support::call_foreign(Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                            void* const* shadows) {
  if (call.rule)
    return guarding_writes(arena, call, target, call.writable != 0,
                           [&] { return follow_rule(&own_rule, arena, call, target, arguments, shadows); });
  arena.leave(call.traces);
  const ArgumentSet present = with_shadows(call, shadows);
  const Export* found = usable_export(arena, target, call.mode);
  const Export* replayable = call.mode == Mode::split ? replayable_export(arena, call, target) : nullptr;
  if (!found) {
    if (!may_call_plain(arena, call, present))
      refuse_call(arena, call, present, arena.has_error() ? repeated : lack_of_derivative(call, target));
    call.plain(target, arguments);
    return nullptr;
  }
  unseen::enter_export(arena, call, *found, present);
  void* frame = nullptr;
  with_enough_stack(call.place, [&] {
    frame = guarding_writes(arena, call, target, found->written != 0 || found->writes_globals,
                            [&] { return (replayable ? replayable : found)->entry(arena, arguments, shadows); });
  });
  return call.mode != Mode::split ? nullptr
                                  : new (arena.allocate_tape(sizeof(Pullback))) Pullback{found->propagate, frame};
}

void support::propagate_foreign(const Pullback* pullback, Arena& arena) {
  if (pullback) with_enough_stack("a derivative", [&] { pullback->propagate(pullback->frame, arena); });
}

void fail_in_rule(Arena& arena, const ForeignCall& call, const char* problem) {
  fail_at(arena, call.place, "the rule for '" + (call.name + ("' " + std::string(problem))));
}

void support::unknown_target(Arena& arena, const char* place) {
  fail_at(arena, place,
          "this indirect call reached a function that has no derivative; call it through a pointer of its own type");
}

void support::bad_adjoint(Arena& arena, bool arrived, const char* place) {
  report_at(arena, place,
            arrived
                ? "an adjoint is already NaN or infinite when it reaches this line; it comes from a seed, a rule, an "
                  "exported derivative or a sum that overflowed"
                : "the derivative of this line makes an adjoint NaN or infinite; keep its arguments away from the "
                  "singularity, or give it a rule");
}

void support::partial_mask(Arena& arena, const char* place) {
  report_at(arena, place,
            "cannot differentiate an integer operation that changes part of a number's significand or exponent; use "
            "arithmetic, or ebb::constant");
}

void support::no_derivative(Arena& arena, const char* place, const char* problem) { report_at(arena, place, problem); }

void support::require_passive_globals(Arena& arena, const char* place, const char* name) {
  if ((arena.traces() & trace_in_globals) == 0) return;
  report_at(arena, place,
            "'" + (name + std::string("' has no derivative, but can read a global variable that has one: mark its "
                                      "declaration EBB_DIFFERENTIABLE or EBB_CONSTANT")));
}

}  // namespace ebb::detail

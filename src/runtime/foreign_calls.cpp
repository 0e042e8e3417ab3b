// Calls the derivative of a function that was not differentiated along with its caller.
#include <ebb/detail/support.hpp>
#include <new>

#include <ebb/detail/companions.hpp>
#include "runtime/exports.hpp"
#include "runtime/loaded_files.hpp"

namespace ebb::detail {
namespace {

[[noreturn]] void fail_at(Arena& arena, const char* place, const std::string& problem) {
  arena.fail((place + (": " + problem)).c_str());
  __builtin_unreachable();  // GCC does not trust [[noreturn]] on a virtual function
}

/// Code has no shadow pointer, so its place in the table can keep the answer while the arena lasts.
const Export* usable_export(Arena& arena, const void* target, Mode mode) {
  static constexpr Export none{};
  auto& known = *static_cast<const Export**>(arena.look_up(target, Plane::pointer));
  if (!known) known = find_export(target, mode).wanted;
  if (!known) known = &none;
  return known->entry ? known : nullptr;
}

[[noreturn]] void fail_for_lack(Arena& arena, const ForeignCall& call, const void* target) {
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
  fail_at(arena, call.place, subject + " has no derivative: " + reason);
}

ArgumentSet with_shadows(const ForeignCall& call, void* const* shadows) {
  ArgumentSet present = 0;
  for (std::size_t index = 0; index < call.argument_count; ++index)
    present |= ArgumentSet{shadows[index] != nullptr} << index;
  return present;
}

/// A function needs no derivative if none can pass through it.
bool may_call_plain(Arena& arena, const ForeignCall& call, ArgumentSet present) {
  const bool is_given_numbers = (call.active & (present | call.looked_up)) != 0;
  if (call.gives_back && (is_given_numbers || (arena.traces() & ~records_graph) != 0)) return false;
  if ((call.active & ~call.outside) != 0 && !call.is_destructor) arena.leave(trace_in_globals | trace_in_objects);
  return true;
}

/// What a function wrote before it threw cannot be reversed, because it returns no frame.
template <class Call>
void* guarding_writes(Arena& arena, const ForeignCall& call, const void* target, bool writes, const Call& run) {
  if (!writes || !call.is_caught || call.mode != Mode::split) return run();
  try {
    return run();
  } catch (...) {
    arena.repeat_failure();
    fail_at(arena, call.place,
            "cannot reverse the call to " + function_name(target) +
                ", which may have written its arguments before it threw; catch the exception inside that function, "
                "or outside the derivative");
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
  const Search search = find_export(target, twice_export);
  const Export* known = search.wanted ? search.wanted : search.other_mode;
  fail_at(arena, call.place,
          (known ? "'" + std::string(known->name) + "'" : function_name(target)) + " has no second derivative: " +
              (call.mode == Mode::split ? "define it in the caller's file, or make the inner derivative a forward one"
                                        : "mark its declaration EBB_TWICE_DIFFERENTIABLE"));
}

void* support::call_foreign(Arena& arena, const ForeignCall& call, const void* target, void* const* arguments,
                            void* const* shadows) {
  if (call.rule)
    return guarding_writes(arena, call, target, call.writable != 0,
                           [&] { return call.rule(arena, call, arguments, shadows); });
  arena.leave(call.traces);
  const ArgumentSet present = with_shadows(call, shadows);
  const Export* found = usable_export(arena, target, call.mode);
  if (!found) {
    if (!may_call_plain(arena, call, present)) fail_for_lack(arena, call, target);
    call.plain(target, arguments);
    return nullptr;
  }
  unseen::enter_export(arena, call, *found, present);
  void* frame = guarding_writes(arena, call, target, found->written != 0 || found->writes_globals,
                                [&] { return found->entry(arena, arguments, shadows); });
  return call.mode != Mode::split ? nullptr : new (arena.allocate(sizeof(Pullback))) Pullback{found->propagate, frame};
}

void fail_in_rule(Arena& arena, const ForeignCall& call, const char* problem) {
  fail_at(arena, call.place, "the rule for '" + (call.name + ("' " + std::string(problem))));
}

void support::unknown_target(Arena& arena, const char* place) {
  fail_at(arena, place,
          "this indirect call reached a function that has no derivative; call it through a pointer of its own type");
}

void support::bad_adjoint(Arena& arena, bool arrived, const char* place) {
  fail_at(arena, place,
          arrived ? "an adjoint is already NaN or infinite when it reaches this line; it comes from a seed, a rule, an "
                    "exported derivative or a sum that overflowed"
                  : "the derivative of this line makes an adjoint NaN or infinite; keep its arguments away from the "
                    "singularity, or give it a rule");
}

void support::partial_mask(Arena& arena, const char* place) {
  fail_at(arena, place,
          "cannot differentiate a bitwise operation that changes part of a number's significand; use arithmetic, or "
          "ebb::constant");
}

void support::require_passive_globals(Arena& arena, const char* place, const char* name) {
  if ((arena.traces() & trace_in_globals) == 0) return;
  fail_at(arena, place,
          "'" + (name + std::string("' has no derivative, but can read a global variable that has one: mark its "
                                    "declaration EBB_DIFFERENTIABLE or EBB_CONSTANT")));
}

}  // namespace ebb::detail

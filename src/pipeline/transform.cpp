#include "pipeline/transform.hpp"

#include <llvm/Support/TimeProfiler.h>

#include "checkpoint/time_loops.hpp"
#include "forward/inner_tangents.hpp"
#include "reverse/reverse.hpp"
#include "tune/hoisting.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

Exported facts_of(const Activity& activity, ArrayRef<Function*> functions) {
  const Request& request = activity.flow().request();
  const Memory& memory = activity.flow().memory();
  const bool has_result = request.exported && activity.flow().library().interface(*request.exported)->has_result;
  const auto inputs = maskTrailingOnes<ArgumentSet>(request.arguments.size() - (has_result ? 1 : 0));
  return {.request = &request,
          .entry = functions[0],
          .propagate = request.mode == Mode::split ? functions[1] : nullptr,
          .written = arguments_in(memory.effects().written) & inputs,
          .dirty = arguments_in(memory.effects().dirty) & inputs,
          .paired = arguments_in(activity.paired()) & inputs,
          .writes_globals = memory.wrote_global(true) || activity.escapes().has_kept_number()};
}

/// A marked function's callers are not known. Any other export serves only the requests that came before it.
bool may_be_replayed(const Request& request, const Compilation& compilation) {
  return request.exported && request.mode == Mode::split && request.is_final_on_host() &&
         (compilation.replays_exports ||
          compilation.library.interface(*request.exported)->is_marked[half_of(request.mode)]);
}

Exported replayable_export(const Activity& activity, const Reversed& reversed, std::vector<Function*>& functions) {
  const Flow& flow = activity.flow();
  const Replay replay = analyse_replay_of_export(activity);
  Exported row{.request = &flow.request(), .written = replay.frees_older ? 1U : 0U, .is_for_replays = true};
  if (replay.obstacle) {
    row.problem = describe_obstacle(*replay.obstacle, replay.reason, flow);
    return row;
  }
  Instrumenter instrumenter(replay, reversed.halves, flow.library(), true);
  row.entry = instrumenter.copy_of(*functions.front());
  row.propagate = flow.library().support("replays");
  append_range(functions, instrumenter.callees());
  return row;
}

}  // namespace

Derived transform(const Activity& activity, Compilation& compilation) {
  const Request& request = activity.flow().request();
  assert(request.is_on_device() == compilation.library.is_for_device() &&
         "the frontend keeps only its own side's requests");
  if (request.mode != Mode::forward && request.is_final_on_host()) hoist_invariant_loads(activity.flow());
  const std::unique_ptr<Threads> threads = compilation.library.platform().plan(activity);
  std::vector<Function*> functions;
  std::optional<Exported> for_replays;

  std::optional<TimeTraceScope> time(std::in_place, "Ebb forward");
  const Linearization linearization = linearize(activity, *threads);
  adopt_inner_tangents(linearization, activity.flow());
  for (const auto& entry : linearization) functions.push_back(entry.second->function);
  threads->finish_forward(functions);
  if (!compilation.inspect("forward", functions, request)) return {};

  if (request.mode != Mode::forward) {
    time.emplace("Ebb reverse");
    const Reversed reversed = transpose(linearization, activity, *threads);
    functions = reversed.functions;
    if (!compilation.inspect("reverse", functions, request)) return {};

    time.emplace("Ebb checkpoint");
    if (!reversed.time_loops.empty()) {
      append_range(functions, add_checkpoints(reversed.time_loops, reversed.halves, compilation.library));
      if (!compilation.inspect("checkpoint", functions, request)) return {};
    }
    compilation.replays_exports |=
        any_of(reversed.time_loops, [](const TimeLoop& time) { return time.replay.meets_exports; });
    if (may_be_replayed(request, compilation)) {
      for_replays = replayable_export(activity, reversed, functions);
      compilation.replays_exports |= !activity.flow().active_separate_calls().empty();
      if (!compilation.inspect("checkpoint", functions, request)) return {};
    }
    if (auto refusal = threads->finish_reverse(functions)) return {.refusals = {std::move(*refusal)}};
  }
  return {.functions = functions,
          .facts = facts_of(activity, functions),
          .needs = threads->needs(),
          .for_replays = for_replays};
}

}  // namespace ebb::compiler

#include "pipeline/analyse.hpp"

#include <llvm/Support/TimeProfiler.h>

#include "analysis/contexts.hpp"
#include "analysis/refusals.hpp"
#include "analysis/routines.hpp"
#include "analysis/rule_globals.hpp"
#include "analysis/tagged_integers.hpp"
#include "short_cuts/short_cuts.hpp"

using namespace llvm;

namespace ebb::compiler {
namespace {

/// Whether the call goes to an inner request that is still unresolved. No export can supply its derivative.
bool calls_inner_derivative(const CallBase& call) {
  const auto* maker = dyn_cast<CallBase>(call.getCalledOperand());
  return maker && maker->getCalledOperand()->getName() == generated_marker;
}

/// Each private member that returns a bool says whether another round is needed.
class Rounds {
 public:
  Rounds(const Request& request, Compilation& compilation)
      : request_(request), library_(compilation.library), preparer_(compilation.preparer) {}

  /// Returns nothing if the code has changed.
  std::optional<Analysis> next() {
    Analysis analysis{std::make_unique<Flow>(library_, request_, is_coarse_)};
    const Flow& flow = *analysis.flow;
    if (coarsen(flow) || call_targets_directly(flow) || rewrite_short_cuts(flow)) return std::nullopt;
    flatten_ruled_bodies(flow);
    analysis.activity = std::make_unique<Activity>(flow);
    if (open_routines(*analysis.activity)) return std::nullopt;
    analysis.refusals = find_refusals(*analysis.activity);
    const auto rewrites = [&](const LibraryModel& model) {
      return model.rewrite(*analysis.activity, analysis.refusals);
    };
    if (any_of(library_.models(), rewrites)) {
      for (Function* function : flow.functions()) preparer_.renormalise(*function);
      return std::nullopt;
    }
    // A refusal stands only once all that could lift it has been tried.
    if (!analysis.refusals.empty() &&
        (separate(find_mixed_members, flow, member_separations_) || lift_refusals(flow, analysis.refusals) ||
         separate(find_mixed_contexts, flow, separations_)))
      return std::nullopt;
    return analysis;
  }

 private:
  bool coarsen(const Flow& flow) {
    const bool has_pool = flow.memory().has_pool() && !request_.is_on_device();
    assert(!(has_pool && is_coarse_) && "the coarse analysis has no pools");
    is_coarse_ |= has_pool;
    return has_pool;
  }

  bool call_targets_directly(const Flow& flow) {
    const auto targets = flow.untried_targets();
    preparer_.add_targets(targets);
    return !targets.empty();
  }

  bool rewrite_short_cuts(const Flow& flow) {
    const auto changed = open_short_cuts(flow);
    for (Function* function : changed) preparer_.renormalise(*function);
    return !changed.empty();
  }

  /// The check of the globals that a rule hides looks at the body for which the rule stands.
  void flatten_ruled_bodies(const Flow& flow) {
    flow.for_each_instruction([&](const Instruction& instruction) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (Function* body = call ? ruled_body(*call, flow) : nullptr) preparer_.flatten(*body);
    });
  }

  bool open_routines(const Activity& activity) {
    const auto routines = routines_to_open(activity);
    preparer_.open_routines(routines);
    return !routines.empty();
  }

  /// Makes each call with an unknown target a separately differentiated one, and marks the integers of tagged unions,
  /// which looked like the bits of numbers.
  bool lift_refusals(const Flow& flow, ArrayRef<Refusal> refusals) {
    SmallVector<CallBase*> unknown;
    for (const Refusal& refusal : refusals)
      if (const auto* call = dyn_cast<CallBase>(refusal.instruction);
          call && call->isIndirectCall() && library_.interface(*call) && library_.role(*call) == Role::opaque &&
          (refusal.detail.empty() || !calls_inner_derivative(*call)))
        unknown.push_back(const_cast<CallBase*>(call));
    const auto integers = find_tagged_integers(flow);
    for (Instruction* integer : integers)
      integer->setMetadata(integer_metadata, MDNode::get(integer->getContext(), {}));
    preparer_.adapt_calls(unknown);
    return !unknown.empty() || !integers.empty();
  }

  /// Gives the callers in each context that `find` returns a copy of their callee. Each round reaches one call deeper.
  bool separate(function_ref<std::vector<CallingContext>(const Flow&)> find, const Flow& flow, unsigned& rounds) {
    constexpr unsigned most_rounds = 4;
    if (rounds == most_rounds) return false;
    bool has_copied = false;
    for (const CallingContext& context : find(flow)) has_copied |= preparer_.call_copy(context.calls, context.cycle);
    rounds += has_copied ? 1 : 0;
    return has_copied;
  }

  const Request& request_;
  const Library& library_;
  Preparer& preparer_;
  bool is_coarse_ = false;
  unsigned separations_ = 0;
  unsigned member_separations_ = 0;
};

}  // namespace

Analysis analyse(const Request& request, Compilation& compilation) {
  {
    const TimeTraceScope time("Ebb prepare");
    compilation.library.platform().start(request);
    compilation.preparer.finish(*request.thunk);
  }
  const TimeTraceScope time("Ebb analysis");
  Rounds rounds(request, compilation);
  for (;;)
    if (auto analysis = rounds.next()) return std::move(*analysis);
}

}  // namespace ebb::compiler

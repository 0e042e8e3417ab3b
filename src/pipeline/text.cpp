#include "pipeline/text.hpp"

#include <llvm/Support/TimeProfiler.h>

#include "analysis/limits.hpp"
#include "emit/emit.hpp"
#include "prepare/sizes.hpp"

using namespace llvm;

namespace ebb::compiler {

void write_text(Compilation& compilation, Nesting& nesting) {
  const Spellings& spellings = *compilation.program.spellings;
  Outcome& outcome = compilation.outcome;
  std::vector<Derivation> derivations;
  for (const std::size_t next : seq(compilation.program.requests.size())) {
    Request as_text = compilation.program.requests[next];
    if (!as_text.is_required) continue;
    as_text.is_text = true;
    const Request& request = compilation.keep(std::move(as_text));
    compilation.options.on_start(request);
    if (const auto oversized = find_oversized(request, compilation.library); !oversized.empty()) {
      append_range(outcome.refusals, oversized);
      continue;
    }
    auto [flow, activity, refusals] = nesting.analyse_outer(request);
    if (refusals.empty()) refusals = find_limits(*activity);
    if (refusals.empty()) refusals = find_unwritable(*activity, spellings);
    append_range(outcome.refusals, refusals);
    if (!refusals.empty()) continue;
    if (Derived derived = transform(*activity, compilation); !derived.functions.empty())
      derivations.push_back({derived.facts, std::move(derived.functions)});
  }
  const TimeTraceScope time("Ebb emit");
  outcome.text = write_derivatives(derivations, spellings, compilation.library, compilation.preparer, outcome.refusals);
}

}  // namespace ebb::compiler

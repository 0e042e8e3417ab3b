// Prepares the code that a request reaches, and analyses it.
//
// An analysis changes nothing, but it may find something that prepare should have done, such as a direct call in place
// of an indirect one. The pipeline then makes that change, and analyses the code again. Each change removes its own
// cause or has a limit, so the rounds end.
#pragma once

#include "analysis/activity.hpp"
#include "pipeline/compilation.hpp"

namespace ebb::compiler {

struct Analysis {
  std::unique_ptr<Flow> flow;
  std::unique_ptr<Activity> activity;
  std::vector<Refusal> refusals;
};

/// The request must reach no other request; pipeline/nesting.hpp replaces those first.
Analysis analyse(const Request& request, Compilation& compilation);

}  // namespace ebb::compiler

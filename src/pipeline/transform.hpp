// Makes the derivative of code that has been analysed: the forward stage, then the reverse stage, then checkpoints.
#pragma once

#include "analysis/activity.hpp"
#include "ir/exports.hpp"
#include "pipeline/compilation.hpp"

namespace ebb::compiler {

/// A derivative that is still written in typed operations.
struct Derived {
  std::vector<llvm::Function*> functions;  ///< The entry comes first. There are none if a stage has stopped.
  Exported facts{};
  detail::KernelNeeds needs{};
  std::vector<Refusal> refusals;
  bool has_gaps = false;
  std::optional<Exported> for_replays;
};

Derived transform(const Activity& activity, Compilation& compilation);

}  // namespace ebb::compiler

// Writes derivatives as C++ that needs neither the plugin nor the runtime.
//
// It starts from the typed operations of the reverse stage, so the text is the derivative that Ebb would compile,
// without checkpoints and tuning.
#pragma once

#include "analysis/activity.hpp"
#include "core/refusal.hpp"
#include "pipeline/exports.hpp"
#include "prepare/prepare.hpp"

namespace ebb::compiler {

struct Derivation {
  Exported facts;
  std::vector<llvm::Function*> functions;
};

/// What is wrong with a request as a whole.
std::vector<Refusal> find_unwritable(const Activity& activity, const Spellings& spellings);

/// Adds a refusal for each derivative that cannot be written.
std::string write_derivatives(llvm::ArrayRef<Derivation> derivations, const Spellings& spellings,
                              const Library& library, Preparer& preparer, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

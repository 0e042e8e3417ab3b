// Takes the derivatives that the reverse stage made, and writes them as C++ that needs neither the plugin nor the
// runtime.
//
// The text comes from the same typed operations as the compiled derivative, without checkpoints and tuning. Each
// request becomes a *unit* (unit.hpp) in these steps:
//
//   1. The tape's frames become structs (frames.hpp), and the thunk gets the user's signature (entry.hpp).
//   2. Each function that the request reaches is simplified for reading (simplify.hpp).
//   3. Each pointer gets a C++ type (pointees.hpp).
//   4. Each function becomes a tree of statements (structure.hpp), which is then printed (statement.hpp).
//   5. The checks (guards.hpp), declarations (symbols.hpp) and helpers (prelude.hpp) that the text needs are added.
#pragma once

#include "analysis/activity.hpp"
#include "ir/exports.hpp"
#include "ir/refusal.hpp"
#include "prepare/prepare.hpp"

namespace ebb::compiler {

/// The derivative of one request, with all the functions that were generated for it.
struct Derivation {
  Exported facts;
  std::vector<llvm::Function*> functions;
};

/// Returns a refusal if this kind of request can never be written as C++, whatever its function's body is.
std::vector<Refusal> find_unwritable(const Activity& activity, const Spellings& spellings);

/// Returns the text of the whole file. Each derivative that cannot be written adds a refusal.
std::string write_derivatives(llvm::ArrayRef<Derivation> derivations, const Spellings& spellings,
                              const Library& library, Preparer& preparer, std::vector<Refusal>& refusals);

}  // namespace ebb::compiler

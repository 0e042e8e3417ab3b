// Says what the reverse stage has decided, for `ebb++ --explain`.
#pragma once

#include "core/remarks.hpp"
#include "storage/tape.hpp"

namespace ebb::compiler {

/// What a scope stores and recomputes, once its sweep is built.
void explain_tape(const Scope& scope, const Tape& tape, const Library& library, Remarks& remarks);

/// How a generated function reaches adjoints that are shared or have no shadow.
void explain_updates(const llvm::Function& function, Remarks& remarks);

}  // namespace ebb::compiler

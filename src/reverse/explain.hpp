// Says what the reverse stage has decided, for `ebb++ --explain`.
#pragma once

#include "ir/remarks.hpp"
#include "storage/tape.hpp"

namespace ebb::compiler {

/// Reports what a scope stores and recomputes. Its sweep must have been built.
void explain_tape(const Scope& scope, const Tape& tape, const Library& library, Remarks& remarks);

/// Reports how a generated function updates adjoints that threads share, or that must be looked up by address.
void explain_updates(const llvm::Function& function, Remarks& remarks);

}  // namespace ebb::compiler

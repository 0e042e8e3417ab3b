// Adds run-time checks for what the analysis assumes about an instruction but cannot prove, for example that an
// indirect call reaches only its known targets. A check that fails reports an error with the source line.
#pragma once

#include "analysis/activity.hpp"

namespace ebb::compiler {

/// Adds the checks for `original` around `clone`, which is its copy in a linear function.
void add_guards(const llvm::Instruction& original, llvm::Instruction& clone, llvm::Value& arena,
                const Activity& activity);

}  // namespace ebb::compiler

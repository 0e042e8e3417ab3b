// The tuning that must wait until LLVM has simplified and vectorised the derivatives.
#pragma once

#include <llvm/Passes/PassBuilder.h>

namespace ebb::compiler {

/// Adds it to the user's pipeline, if that optimises for speed and `has_derivatives` when it is built.
void add_tuning(llvm::PassBuilder& builder, const std::function<bool()>& has_derivatives);

}  // namespace ebb::compiler

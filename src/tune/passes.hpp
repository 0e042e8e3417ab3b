// Registers the tuning that must wait until LLVM has simplified the derivatives. speculation.hpp runs before and after
// LLVM's vectorisers, and prefetch.hpp after them.
#pragma once

#include <llvm/Passes/PassBuilder.h>

namespace ebb::compiler {

/// Adds the passes to the user's pipeline, if that optimises for speed and `has_derivatives` is true when it is built.
void add_tuning(llvm::PassBuilder& builder, const std::function<bool()>& has_derivatives);

}  // namespace ebb::compiler

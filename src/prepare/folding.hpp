// Evaluates an expression for given values of some of its parts.
#pragma once

#include <llvm/IR/Constants.h>

namespace ebb::compiler {

/// Returns the constant that `value` is if each part for which `given` has a constant is that one. Returns null if the
/// value depends on anything else, or on a long chain of steps.
llvm::Constant* folded(llvm::Value& value, llvm::function_ref<llvm::Constant*(llvm::Value&)> given);

}  // namespace ebb::compiler

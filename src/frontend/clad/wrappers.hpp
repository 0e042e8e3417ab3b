// A constructor, a built-in function, or a function that returns an address cannot have a rule. For a custom derivative
// of one of those, each call goes to a *wrapper* instead (detail/clad/wrappers.hpp), and the wrapper gets the rule.
#pragma once

#include "frontend/resolver.hpp"

namespace ebb::compiler {

bool needs_wrapper(const clang::FunctionDecl& function);

/// Returns the class of the function's wrapper. It is null if the function returns an address that none can follow.
clang::QualType wrapper_of(const clang::FunctionDecl& function, Resolver& resolver);

/// Rewrites the file's calls of the keys to calls of the values, and reports those that it cannot.
void call_wrappers(const llvm::DenseMap<const clang::FunctionDecl*, clang::FunctionDecl*>& wrappers, clang::Sema& sema);

}  // namespace ebb::compiler

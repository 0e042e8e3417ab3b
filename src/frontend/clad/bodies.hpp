// Reaches the code of every function in a file, in order to rewrite it.
#pragma once

#include <clang/AST/ASTContext.h>

namespace ebb::compiler {

/// Calls `use` for each declaration of a function that is no template, including lambdas and templates' instances.
void for_each_function(clang::ASTContext& context, llvm::function_ref<void(clang::FunctionDecl&)> use);

/// Calls `rewrite` on the body that this declaration has, and on each initialiser of a constructor, which it may
/// replace. Its second argument is true for the body.
void rewrite_body(clang::FunctionDecl& function, llvm::function_ref<void(clang::Stmt*&, bool)> rewrite);

}  // namespace ebb::compiler

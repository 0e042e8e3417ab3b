// Gives a body to a function that has only been declared. That body, a *forwarder*, passes the arguments on to another
// function.
#pragma once

#include <clang/Sema/Sema.h>

namespace ebb::compiler {

/// Defines `function` as a call of `callee`, and announces it to the code generators. A member passes its object first.
/// Unless `last` is null, it takes the place of the last argument.
void define_forwarder(clang::FunctionDecl& function, clang::FunctionDecl& callee, clang::Sema& sema,
                      clang::Expr* last = nullptr);

/// Returns a static function of a class in ebb::detail, which Clang will then instantiate. It is null after an error.
clang::FunctionDecl* use_member(clang::QualType owner, llvm::StringRef name, clang::SourceLocation location,
                                clang::Sema& sema);

}  // namespace ebb::compiler

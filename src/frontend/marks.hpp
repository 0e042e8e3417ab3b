// Registers Ebb's attributes with Clang, and finds them and Ebb's own declarations in the syntax tree. Such an
// attribute, like [[ebb::request]] or [[ebb::constant]], is called a *mark*, and is kept as an annotation on its
// function.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Attr.h>
#include <clang/AST/Decl.h>

namespace ebb::compiler {

/// Returns whether any declaration of the function has the mark with this name, such as "ebb::request".
bool has_mark(const clang::FunctionDecl& function, llvm::StringRef name);

/// Returns whether the function, or any function that it overrides, has the mark.
bool inherits_mark(const clang::FunctionDecl& function, llvm::StringRef name);

/// Returns the function that is the first argument of a mark, or null.
const clang::FunctionDecl* function_in(const clang::AnnotateAttr& mark);

/// Looks up a name in ebb::detail. Returns null if Ebb's headers have not declared it.
clang::NamedDecl* find_detail(clang::ASTContext& context, llvm::StringRef name);

}  // namespace ebb::compiler

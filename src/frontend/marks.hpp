// Attributes such as [[ebb::request]] and [[ebb::constant]], and Ebb's own declarations.
#pragma once

#include <clang/AST/ASTContext.h>
#include <clang/AST/Decl.h>

namespace ebb::compiler {

/// Whether any declaration of a function has the attribute with this name, such as "ebb::request".
bool has_mark(const clang::FunctionDecl& function, llvm::StringRef name);

/// Whether the function has it, or one that it overrides.
bool inherits_mark(const clang::FunctionDecl& function, llvm::StringRef name);

/// A name in ebb::detail, or null if Ebb's headers have not declared it.
clang::NamedDecl* find_detail(clang::ASTContext& context, llvm::StringRef name);

}  // namespace ebb::compiler

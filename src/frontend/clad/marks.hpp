// Rewrites the syntax tree so that Clad's annotation "non_differentiable" takes effect through Ebb's own constructs.
//
//   a marked function, or a method of a marked class   =>   EBB_CONSTANT
//   a read of a marked variable or field               =>   without_derivative(that read)
#pragma once

#include <clang/Sema/Sema.h>

namespace ebb::compiler {

/// Returns whether the declaration has the mark, or is a member of a class that has it.
bool is_non_differentiable(const clang::Decl& declaration);

/// Returns whether a derivative can pass into or out of an object of this type.
bool may_carry_derivative(clang::QualType type);

/// Call this at the end of the file, when every instance of a template is known. It reports each reference, pointer or
/// copy through which a derivative could bypass a variable's mark.
void apply_clad_marks(clang::Sema& sema);

/// Returns whether the file includes Ebb's version of Clad's headers.
bool uses_clad(clang::ASTContext& context);

/// Looks up a name in the namespace clad. Returns null if it is not declared.
clang::NamedDecl* find_in_clad(clang::ASTContext& context, llvm::StringRef name);

}  // namespace ebb::compiler

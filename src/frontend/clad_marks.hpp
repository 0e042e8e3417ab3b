// Clad's annotation "non_differentiable", in Ebb's terms.
//
//   a marked function, or a method of a marked class   =>   EBB_CONSTANT
//   a read of a marked variable or field               =>   without_derivative(that read)
#pragma once

#include <clang/Sema/Sema.h>

namespace ebb::compiler {

/// Whether the declaration has the mark, or is a member of a class that has it.
bool is_non_differentiable(const clang::Decl& declaration);

/// It runs at the end of the file, when every instance of a template is known. It reports any use of a marked
/// variable through which a derivative could pass unseen.
void apply_clad_marks(clang::Sema& sema);

/// Whether the file includes Ebb's version of Clad's headers.
bool uses_clad(clang::ASTContext& context);

/// A name in the namespace clad, or null.
clang::NamedDecl* find_in_clad(clang::ASTContext& context, llvm::StringRef name);

}  // namespace ebb::compiler

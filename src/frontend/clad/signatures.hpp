// Computes the parameter types that Clad expects of a function's custom derivative, and picks the candidate that has
// them by Clang's overload resolution.
#pragma once

#include <clang/Sema/Sema.h>

#include "ir/program.hpp"

namespace ebb::compiler {

enum Flavour : std::uint8_t { pushforward, pullback, reverse_forw, flavour_count };

/// Returns the argument types with which a custom derivative of the function is called. A member's object comes first.
llvm::SmallVector<clang::QualType> expected_types(const clang::FunctionDecl& function, Flavour flavour);

/// Returns the clad::pullback_state that a custom derivative takes last, or null.
clang::QualType state_of(const clang::FunctionDecl& custom);

/// Returns the candidate that overload resolution picks. It returns null if there is none, or if that candidate would
/// convert an argument or has the wrong result.
clang::FunctionDecl* choose_custom(llvm::ArrayRef<clang::NamedDecl*> candidates, const clang::FunctionDecl& function,
                                   Flavour flavour, clang::Sema& sema);

/// Returns the function's arguments that the pullback uses, and whose copies would still refer to the caller's memory.
ArgumentSet borrowed_arguments(const clang::FunctionDecl& function, const clang::FunctionDecl& custom);

}  // namespace ebb::compiler

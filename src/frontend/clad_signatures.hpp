// The parameter lists of Clad's custom derivatives.
#pragma once

#include <clang/Sema/Sema.h>

#include "core/program.hpp"

namespace ebb::compiler {

enum Flavour : std::uint8_t { pushforward, pullback, reverse_forw, flavour_count };

/// Those of the arguments that a custom derivative of the function is called with. A member's object comes first.
llvm::SmallVector<clang::QualType> expected_types(const clang::FunctionDecl& function, Flavour flavour);

/// The one that overload resolution picks, unless it would convert an argument or has the wrong result.
clang::FunctionDecl* choose_custom(llvm::ArrayRef<clang::NamedDecl*> candidates, const clang::FunctionDecl& function,
                                   Flavour flavour, clang::Sema& sema);

/// The function's arguments that a pullback uses, and of which a copy would not be complete.
ArgumentSet borrowed_arguments(const clang::FunctionDecl& function, const clang::FunctionDecl& custom);

}  // namespace ebb::compiler

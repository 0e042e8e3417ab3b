// Writes the C++ through which the functions of a C file get their rules and stand-ins; see linker/companion.hpp.
#pragma once

#include <clang/AST/Decl.h>

#include "ir/stored_file.hpp"

namespace ebb::compiler {

/// Returns a C++ declaration of a C function. It returns nothing if a parameter's type
/// needs a definition. A pointer to a struct counts as such a type unless `allows_handles` is set.
std::optional<std::string> declare_in_cpp(const clang::FunctionDecl& function, bool allows_handles);

/// Returns C++ that uses the function, so that it gets its stand-in.
std::optional<StoredFile::Companion> use_in_cpp(const clang::FunctionDecl& function);

}  // namespace ebb::compiler

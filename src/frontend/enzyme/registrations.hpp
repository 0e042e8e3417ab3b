// Honours what a program tells Enzyme about its functions and variables, through attributes and through variables such
// as `void* __enzyme_register_gradient_f[] = {f, augmented, gradient}`.
#pragma once

#include <clang/AST/Decl.h>

#include "ir/stored_file.hpp"

namespace ebb::compiler {

/// Returns the source that a C++ file must read, which may be empty. The rule of a C file goes to `companions`.
std::string honour_registration(const clang::VarDecl& registration, std::vector<StoredFile::Companion>& companions);

}  // namespace ebb::compiler

// Reads from the compiler's options whether a file can be stored for the link step, and with which settings.
#pragma once

#include <clang/Frontend/CompilerInstance.h>

#include "frontend/arguments.hpp"
#include "pipeline/store.hpp"

namespace ebb::compiler {

/// CUDA is left out, because a kernel's two compilations must agree and the link step sees only the host's.
bool can_store(const clang::CompilerInstance& compiler);

/// The program must be as the frontend made it.
Store make_store(Program& program, std::vector<StoredFile::Companion> companions,
                 const clang::CompilerInstance& compiler, const Arguments& arguments);

/// Returns the attributes by which the sanitizers instrument a function.
std::vector<llvm::Attribute::AttrKind> sanitizer_attributes(const clang::CompilerInstance& compiler);

bool has_debug_info(const clang::CompilerInstance& compiler);

}  // namespace ebb::compiler

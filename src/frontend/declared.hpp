// Supplies the bodies of the derivatives that a program declares through <ebb/ebb.h>, and attaches its rules.
//
//   double df(double x, double* dx) EBB_GRADIENT(f);    =>    double df(double x, double* dx) { ... }
//
// The macro marks the declaration, and puts `#pragma ebb declared` after it. The pragma's handler checks the
// declaration and makes the parser read more source at that point (generated_source.hpp).
#pragma once

#include <clang/Sema/Sema.h>

#include "ir/stored_file.hpp"

namespace ebb::compiler {

/// The rules of a C file are added to `companions`, which must outlive the parser's work.
void handle_declared_derivatives(clang::Sema& sema, std::vector<StoredFile::Companion>& companions);

}  // namespace ebb::compiler

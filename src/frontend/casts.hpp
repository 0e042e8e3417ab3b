// Finds the classes that a function's explicit casts show to be only the *head* of a larger object, and marks their
// layouts as open.
//
//   static_cast<Series*>(header)      reinterpret_cast<Series*>(header)      reinterpret_cast<double*>(header + 1)
//
// A raw copy through such a pointer shows no type in the IR, so the bytes behind the head may hold anything.
#pragma once

#include "frontend/layouts.hpp"

namespace ebb::compiler {

void open_heads(const clang::FunctionDecl& function, Layouts& layouts);

}  // namespace ebb::compiler

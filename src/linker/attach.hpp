// Turns the merged module, once it has the derivatives, into a module that can be linked into the program.
//
// What the program already has becomes a declaration, as its Binding says. Each request's table is defined here, or if
// the request has a fallback, is overwritten as the program starts.
#pragma once

#include "linker/imports.hpp"
#include "pipeline/differentiate.hpp"

namespace ebb::compiler {

/// A waiting request, and its thunk or marked function.
struct Root {
  const Waiting* waiting;
  const Import* import;
};

void attach(llvm::Module& module, const Imports& imports, llvm::ArrayRef<Root> roots,
            llvm::ArrayRef<Generated> derivatives, bool keeps_debug_info, bool is_shared);

}  // namespace ebb::compiler

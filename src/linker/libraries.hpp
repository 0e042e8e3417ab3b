// Lets derivatives use the symbols that shared libraries hide, and guards them against a library that has changed.
//
//   load @counter     =>     load (libraries[0].base + 0x4010)
//
// The offsets come from the library's symbol table, so they hold only for that very file. As the program starts, the
// runtime looks for it by its build ID. Every derivative first checks that it was found.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include "linker/imports.hpp"

namespace ebb::compiler {

/// Creates an internal function that takes nothing and only returns.
llvm::Function* create_procedure(llvm::Module& module, llvm::StringRef name);

/// Rewrites the pruned module. `start` is in a function that runs as the program starts. It is left where the libraries
/// are known to be unchanged.
void connect_libraries(llvm::Module& module, const Imports& imports, llvm::IRBuilderBase& start);

}  // namespace ebb::compiler

// Merges the imports into one Program, on which the stages run as they do on a single file.
#pragma once

#include "linker/imports.hpp"

namespace ebb::compiler {

/// Fills an empty program. This takes the modules out of the units, and may rename the imports that are not global.
/// `support` is a unit whose support functions are among the imports. `exports` has the marked functions whose exports
/// are wanted.
void merge(Imports& imports, const Unit& support, llvm::ArrayRef<const Import*> exports, Program& program);

}  // namespace ebb::compiler

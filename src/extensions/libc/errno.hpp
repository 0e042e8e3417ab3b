// Makes the maths functions pure where nothing reads errno, so that they can be moved, repeated and vectorised. Setting
// errno is the only side effect of most of them.
#pragma once

#include "model/library.hpp"

namespace ebb::compiler {

/// Returns whether the file reads errno, or a differentiated function may call code that does.
bool is_errno_read(const llvm::Module& module, const Library& library);

/// Tells the optimiser that a call of an elemental touches no memory, or only errno if `keeps_errno` is set.
void narrow_effects(llvm::CallInst& elemental, bool keeps_errno);

}  // namespace ebb::compiler

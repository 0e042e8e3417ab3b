// Reduces a module to its derivatives, and to those of their callees that no other object defines.
#pragma once

#include <llvm/IR/Module.h>

namespace ebb::compiler {

void make_declaration(llvm::GlobalObject& object);

void prune(llvm::Module& module, bool keeps_debug_info);

/// Hides the derivatives from other objects, once nothing refers to them by name any more.
void internalise_derivatives(llvm::Module& module);

}  // namespace ebb::compiler
